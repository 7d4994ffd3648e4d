# Two nodes, Postgres, Redis and Caddy. Put PTYLINE_DOMAIN and POSTGRES_PASSWORD in .env beside this file.
#   docker compose -f compose.nodes.yaml up --build --wait
#   docker compose -f compose.nodes.yaml exec relay-1 ptyline recover     # the owner's first sign-in
name: ptyline-nodes

x-relay: &relay
  build: { context: .., dockerfile: infra/Dockerfile }
  restart: unless-stopped
  init: true
  read_only: true
  cap_drop: [ALL]
  security_opt: ['no-new-privileges:true']
  stop_grace_period: 30s
  env_file: [.env]
  environment:
    PTYLINE_PUBLIC_URL: https://${PTYLINE_DOMAIN:?put the name that people will use in .env}${PTYLINE_BASE_PATH:-}
    PTYLINE_TRUST_PROXY: &subnet ${PTYLINE_SUBNET:-172.30.75.0/24}
    # The first node to start makes it, in a volume that both have.
    PTYLINE_KEYRING: /keys/keyring.json
    DATABASE_URL: postgres://ptyline@postgres/ptyline
    PGPASSWORD: &password ${POSTGRES_PASSWORD:?put a new password in .env}
    REDIS_URL: redis://redis
    # Not published: only containers on these networks, and this machine, can scrape it.
    PTYLINE_METRICS_PORT: '9420'
    PTYLINE_METRICS_LISTEN: 0.0.0.0
  tmpfs: [/tmp]
  networks: [front, back]
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_healthy }

services:
  relay-1:
    <<: *relay
    volumes: ['relay-1:/data', 'keys:/keys']

  relay-2:
    <<: *relay
    volumes: ['relay-2:/data', 'keys:/keys']

  proxy:
    image: caddy:2
    restart: unless-stopped
    environment:
      PTYLINE_DOMAIN: ${PTYLINE_DOMAIN}
      PTYLINE_BASE_PATH: ${PTYLINE_BASE_PATH:-}
      PTYLINE_NODES: relay-1:7420 relay-2:7420
    ports: ['80:80', '443:443']
    volumes: ['./Caddyfile:/etc/caddy/Caddyfile:ro', 'certificates:/data']
    networks: [front]

  postgres:
    image: postgres:17
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_USER: ptyline
      POSTGRES_PASSWORD: *password
    volumes: ['postgres:/var/lib/postgresql/data']
    networks: [back]
    # By TCP, since the server that sets a new database up listens only on its socket.
    healthcheck: { test: [CMD, pg_isready, -h, 127.0.0.1, -U, ptyline], interval: 5s, start_period: 60s }

  redis:
    image: redis:7
    restart: unless-stopped
    # It holds nothing that must last.
    command: [redis-server, --save, '']
    networks: [back]
    healthcheck: { test: [CMD, redis-cli, ping], interval: 5s }

networks:
  front:
    ipam: { config: [{ subnet: *subnet }] }
  back:
    internal: true

volumes:
  relay-1:
  relay-2:
  keys:
  postgres:
  certificates:
