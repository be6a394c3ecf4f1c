# Set NIA_PASSWORD (letters and digits), NIA_TOKEN and NIA_FLOWER_PASSWORD, in .env or the shell.
name: nia

x-part: &part
  build:
    context: ../..
    dockerfile: infra/deploy/Dockerfile
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  environment: &settings
    NIA_BROKER_URL: redis://:${NIA_PASSWORD:?}@broker:6379/0
    NIA_DATABASE_URL: postgresql://nia:${NIA_PASSWORD:?}@database:5432/nia
    NIA_ARTEFACTS_URL: ${NIA_ARTEFACTS_URL:-/artefacts}
    NIA_MAX_BACKLOG:
    AWS_ENDPOINT_URL:
    AWS_ACCESS_KEY_ID:
    AWS_SECRET_ACCESS_KEY:
  volumes:
    - artefacts:/artefacts
    - cache:/cache
    - studies:/studies
  depends_on:
    broker: { condition: service_healthy }
    database: { condition: service_healthy }

services:
  broker:
    image: valkey/valkey:8
    command: [valkey-server, /etc/valkey.conf]
    configs: [{ source: broker, target: /etc/valkey.conf }]
    environment: { REDISCLI_AUTH: "${NIA_PASSWORD:?}" }
    healthcheck: { test: "valkey-cli ping | grep PONG", interval: 5s }
    ports: ["${NIA_BIND:-127.0.0.1}:6379:6379"]
    restart: unless-stopped
    volumes: ["broker:/data"]

  database:
    image: postgres:17
    environment: { POSTGRES_USER: nia, POSTGRES_PASSWORD: "${NIA_PASSWORD:?}" }
    healthcheck: { test: "pg_isready --host 127.0.0.1 --username nia", interval: 5s }
    ports: ["${NIA_BIND:-127.0.0.1}:5432:5432"]
    restart: unless-stopped
    volumes: ["database:/var/lib/postgresql/data"]

  api:
    <<: *part
    command: [api, --host, 0.0.0.0, --port, "8000", --flower-port, "5555"]
    environment:
      <<: *settings
      NIA_TOKEN: ${NIA_TOKEN:?}
      NIA_MODELS:
    healthcheck:
      test: [CMD, python, -c, "from urllib.request import urlopen; urlopen('http://127.0.0.1:8000/readyz')"]
    ports: ["${NIA_BIND:-127.0.0.1}:8000:8000"]

  flower:
    <<: *part
    command: [flower, --host, 0.0.0.0, --port, "5555"]
    environment:
      <<: *settings
      NIA_FLOWER_PASSWORD: ${NIA_FLOWER_PASSWORD:?}
    ports: ["${NIA_BIND:-127.0.0.1}:5555:5555"]

  stream-bridge: { <<: *part, command: [bridge, stream] }
  queue-bridge: { <<: *part, command: [bridge, queue] }
  sweep: { <<: *part, command: [sweep] }
  timer: { <<: *part, command: [timer] }

  # These two scale: --scale cpu=4 --scale gpu=2
  cpu: { <<: *part, command: [worker, --queues, cpu] }
  gpu: { <<: *part, command: [worker, --queues, gpu] }

configs:
  broker:
    content: |
      requirepass ${NIA_PASSWORD:?}
      appendonly yes
      maxmemory-policy noeviction

volumes:
  artefacts:
  broker:
  cache:
  database:
  studies:
