# The relay. From the repository's root: docker build -f infra/Dockerfile -t ptyline .
FROM node:22-bookworm-slim AS build
WORKDIR /src
COPY . .
RUN npm ci --ignore-scripts --no-audit --no-fund
# Packing builds.
RUN npm pack --pack-destination /tmp
RUN npm install --global --prefix /out --ignore-scripts --no-audit --no-fund /tmp/ptyline-*.tgz
RUN find /out/lib/node_modules/ptyline/node_modules/node-pty/prebuilds -mindepth 1 -maxdepth 1 ! -name "linux-$(node -p process.arch)" -exec rm -r {} +
RUN find /out -name '*.map' -delete
RUN cp "$(command -v node)" /out/bin/node

# Node alone, without npm or its headers.
FROM debian:bookworm-slim
COPY --from=build /out /usr/local
# A new volume takes the owner of the directory that it covers.
RUN install -d -o 10001 -g 10001 -m 700 /data /keys
USER 10001:10001
WORKDIR /data
ENV HOME=/data PTYLINE_HOME=/data/ptyline PTYLINE_LISTEN=0.0.0.0 PTYLINE_OWNER=owner
VOLUME /data
EXPOSE 7420
HEALTHCHECK --interval=10s --start-period=60s CMD ["node", "-e", "fetch('http://127.0.0.1:7420/readyz').then(({ ok }) => process.exit(ok ? 0 : 1))"]
# Standard output has only the owner's sign-in link, which must stay out of the container's log.
CMD ["sh", "-c", "exec ptyline relay >/dev/null"]
