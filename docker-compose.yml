name: quakecast

services:
  api:
    build: &serving-image
      context: .
      target: serve
    command: [quakecast, serve, --host, 0.0.0.0, --first-bundle, italy]
    environment:
      QUAKECAST_DATABASE_URL: postgresql://quakecast@db/quakecast
      PGPASSFILE: /secrets/pgpass
      # Passed on if they are set in the shell or in .env; see docs/operations.md.
      QUAKECAST_REGION:
      QUAKECAST_AREA:
      QUAKECAST_MC:
      QUAKECAST_DISPLAY_NAME:
      QUAKECAST_FEED:
      QUAKECAST_WORKERS:
      QUAKECAST_DATABASE_CONNECTIONS:
      QUAKECAST_API_KEY:
      QUAKECAST_SEND_KEY:
      QUAKECAST_READ_KEY:
      QUAKECAST_PRIVATE_READS:
      QUAKECAST_WEBHOOK_ALLOW:
      QUAKECAST_LOG_LEVEL:
      FORWARDED_ALLOW_IPS:
    ports:
      - ${QUAKECAST_LISTEN:-127.0.0.1:8000}:8000
    volumes:
      - data:/data
      - secrets:/secrets:ro
    depends_on:
      db:
        condition: service_healthy
    logging:
      driver: local # rotates, as the default driver does not
    restart: unless-stopped
    stop_grace_period: 45s

  db:
    image: postgres:17
    environment:
      POSTGRES_USER: quakecast
      POSTGRES_PASSWORD_FILE: /secrets/password
    volumes:
      - database:/var/lib/postgresql/data
      - secrets:/secrets:ro
    depends_on:
      password:
        condition: service_completed_successfully
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, quakecast]
      interval: 3s
      start_period: 60s
    restart: unless-stopped

  # Makes the database's password on the first start.
  password:
    build: *serving-image
    command:
      - sh
      - -ec
      - |
        umask 077
        test -s password || python -c 'import secrets; print(secrets.token_hex(32))' > password
        sed 's/^/*:*:*:quakecast:/' password > pgpass
    working_dir: /secrets
    volumes:
      - secrets:/secrets
    healthcheck:
      disable: true

  train:
    profiles: [train]
    build:
      context: .
      target: train
    command: [fit, catalog.csv, --out, /data/fitted.bundle]
    working_dir: /catalogs
    volumes:
      - .:/catalogs:ro
      - data:/data

volumes:
  data:
  database:
  secrets:
