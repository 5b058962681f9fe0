name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  tests:
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    strategy:
      matrix:
        python: ["3.11", "3.14"]
    services:
      postgres:
        image: postgres:17
        env:
          POSTGRES_HOST_AUTH_METHOD: trust
        ports: ["5432:5432"]
        options: --health-cmd "pg_isready --host 127.0.0.1" --health-interval 3s --health-retries 20
    env:
      QUAKECAST_TEST_POSTGRES: postgresql://postgres@127.0.0.1:5432/postgres
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: make test

  images:
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
      - name: Build both images
        run: docker compose --profile train build
      - name: Start the training image
        run: docker compose run --rm train --help
      - name: Start the service
        run: |
          docker compose up --detach
          curl --fail --retry 60 --retry-all-errors --retry-delay 2 http://127.0.0.1:8000/readyz
      - name: Send an event, and find it in the forecast
        shell: bash
        run: |
          key=$(docker compose exec -T api quakecast key)
          time=$(date --utc --date '1 minute ago' +%FT%TZ)
          curl --fail-with-body http://127.0.0.1:8000/v1/events -H "Authorization: Bearer $key" \
            -d '{"time": "'"$time"'", "latitude": 42.83, "longitude": 13.11, "magnitude": 5.5}'
          curl --fail-with-body http://127.0.0.1:8000/v1/forecast |
            jq --exit-status --arg time "$time" '.data.last_event == $time'
      - name: Start the serving image with nothing writable but its data
        run: |
          docker run --detach --read-only --tmpfs /tmp --tmpfs /data:mode=1777 \
            --publish 127.0.0.1:8001:8000 quakecast-api
          curl --fail --retry 15 --retry-all-errors --retry-delay 2 http://127.0.0.1:8001/readyz
      - if: failure()
        run: docker compose logs
