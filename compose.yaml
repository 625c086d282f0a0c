# Untested: this file has been checked with `docker compose config`, and never run. See docs/deploy.md.
name: pleat

x-pleat: &pleat
  build: .
  init: true
  restart: unless-stopped
  env_file: .env
  environment:
    DATABASE_URL: postgresql://pleat:${POSTGRES_PASSWORD:?set it in .env}@database/pleat
    PLEAT_SECRET: ${PLEAT_SECRET:?set it in .env}
    PLEAT_PUBLIC_URL: ${PLEAT_PUBLIC_URL:-http://localhost:3000}
  # Add-ons, models and mcp.json. Runs and grades are in the database.
  volumes:
    - data:/data
  depends_on:
    database:
      condition: service_healthy

services:
  web:
    <<: *pleat
    command: [serve, --no-jobs]
    ports:
      - 127.0.0.1:3000:3000
    healthcheck:
      test:
        [
          CMD,
          node,
          -e,
          "fetch('http://127.0.0.1:3000/api/health').then(({ ok }) => process.exit(ok ? 0 : 1))",
        ]
      start_period: 1m

  worker:
    <<: *pleat
    command: [worker]
    deploy:
      replicas: 2

  database:
    image: postgres:17
    restart: unless-stopped
    command: [postgres, -c, max_connections=200]
    shm_size: 1gb
    environment:
      POSTGRES_USER: pleat
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, pleat]
      interval: 5s

volumes:
  data:
  database:
