# One node with its embedded database, on this machine's loopback. Settings go in .env beside this file.
#   docker compose up --build --wait
#   docker compose exec relay ptyline recover     # the owner's first sign-in
name: ptyline

services:
  relay:
    image: ptyline
    build: { context: .., dockerfile: infra/Dockerfile }
    restart: unless-stopped
    init: true
    read_only: true
    cap_drop: [ALL]
    security_opt: ['no-new-privileges:true']
    stop_grace_period: 30s
    env_file: [{ path: .env, required: false }]
    environment:
      PTYLINE_PUBLIC_URL: ${PTYLINE_PUBLIC_URL:-http://localhost:7420}
      # A proxy on this machine arrives from the network's gateway.
      PTYLINE_TRUST_PROXY: &subnet ${PTYLINE_SUBNET:-172.30.74.0/24}
    ports: ['127.0.0.1:7420:7420']
    tmpfs: [/tmp]
    volumes: ['data:/data']

networks:
  default:
    ipam: { config: [{ subnet: *subnet }] }

volumes:
  data:
