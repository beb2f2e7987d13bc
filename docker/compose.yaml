# Prefect and Dask on one machine: see docs/operations.md.
# Both run whatever they are sent, so each makes its credentials at its first start, in a volume.

x-dicesim: &dicesim
  image: dicesim
  pull_policy: never # It is built here. An image of that name elsewhere is a stranger's.
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-checks: &checks
  interval: 10s
  timeout: 10s
  retries: 3
  start_period: 3m

x-fetch: &fetch "import sys, urllib.request; urllib.request.urlopen(sys.argv[1], timeout=8)"

x-dask-settings: &dask-settings
  DASK_DISTRIBUTED__COMM__REQUIRE_ENCRYPTION: "True"
  DASK_DISTRIBUTED__COMM__TLS__CA_FILE: &certificate /home/dicesim/dask-keys/certificate.pem
  DASK_DISTRIBUTED__COMM__TLS__SCHEDULER__CERT: *certificate
  DASK_DISTRIBUTED__COMM__TLS__SCHEDULER__KEY: &key /home/dicesim/dask-keys/key.pem
  DASK_DISTRIBUTED__COMM__TLS__WORKER__CERT: *certificate
  DASK_DISTRIBUTED__COMM__TLS__WORKER__KEY: *key
  DASK_DISTRIBUTED__COMM__TLS__CLIENT__CERT: *certificate
  DASK_DISTRIBUTED__COMM__TLS__CLIENT__KEY: *key
  DASK_DISTRIBUTED__SCHEDULER__HTTP__ROUTES: "['distributed.http.health']"
  DASK_DISTRIBUTED__WORKER__HTTP__ROUTES: "['distributed.http.health']"

services:
  # It opens no port. Only Prefect's server shares the volume that holds its socket.
  postgres:
    image: postgres:15
    restart: unless-stopped
    # The server that first sets up the database has the usual socket, 5432, and must not pass the check.
    command: [postgres, -c, listen_addresses=, -p, "5433"]
    environment:
      POSTGRES_USER: prefect
      POSTGRES_PASSWORD: unused # The image insists on one, but nothing can log in with it.
      POSTGRES_HOST_AUTH_METHOD: reject
      POSTGRES_DB: prefect
    volumes:
      - database:/var/lib/postgresql/data
      - database-socket:/var/run/postgresql
    healthcheck:
      <<: *checks
      test: [CMD, pg_isready, --host, /var/run/postgresql, --port, "5433", --username, prefect]

  prefect-server:
    <<: *dicesim
    build:
      context: ..
      dockerfile: docker/Dockerfile
    command:
      [python, -m, dicesim.cluster.first_start, prefect, /home/dicesim/prefect-keys,
       prefect, server, start, --host, 0.0.0.0, --port, "4200"]
    environment:
      PREFECT_PROFILES_PATH: &profiles /home/dicesim/prefect-keys/profiles.toml
      PREFECT_SERVER_DATABASE_CONNECTION_URL: postgresql+asyncpg://prefect@/prefect?host=/var/run/postgresql&port=5433
      PREFECT_SERVER_UI_API_URL: http://127.0.0.1:4200/api
      PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT: "false"
      # Prefect's default lets a page from any site call the API.
      PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS: http://127.0.0.1:4200
    expose: ["4200"]
    ports: ["127.0.0.1:4200:4200"]
    volumes:
      - prefect-keys:/home/dicesim/prefect-keys
      - database-socket:/var/run/postgresql
    depends_on:
      postgres: { condition: service_healthy }
    healthcheck:
      <<: *checks
      test: [CMD, python, -c, *fetch, "http://127.0.0.1:4200/api/ready"]

  # Drives the runs, so it alone reads the sweeps and writes the results.
  prefect-worker:
    <<: *dicesim
    command: [prefect, worker, start, --pool, dicesim, --type, process, --install-policy, never, --with-healthcheck]
    environment:
      <<: *dask-settings
      PREFECT_PROFILES_PATH: *profiles
      PREFECT_API_URL: http://prefect-server:4200/api
      PREFECT_WORKER_WEBSERVER_HOST: 127.0.0.1
      PREFECT_WORKER_WEBSERVER_PORT: "8080"
    expose: ["8080"]
    volumes:
      - results:/home/dicesim/results
      - ${SWEEPS:-../configs}:/home/dicesim/sweeps:ro
      - prefect-keys:/home/dicesim/prefect-keys:ro
      - dask-keys:/home/dicesim/dask-keys:ro
    stop_grace_period: 1m
    depends_on:
      prefect-server: { condition: service_healthy }
      dask-scheduler: { condition: service_healthy }
    healthcheck:
      <<: *checks
      test: [CMD, python, -c, *fetch, "http://127.0.0.1:8080/health"]

  dask-scheduler:
    <<: *dicesim
    command:
      [python, -m, dicesim.cluster.first_start, dask, /home/dicesim/dask-keys,
       dask, scheduler, --host, 0.0.0.0, --port, "8786", --no-dashboard, --dashboard-address, "127.0.0.1:8787"]
    environment: *dask-settings
    volumes: ["dask-keys:/home/dicesim/dask-keys"]
    expose: ["8786", "8787"]
    healthcheck:
      <<: *checks
      test: [CMD, python, -c, *fetch, "http://127.0.0.1:8787/health"]

  # One core each. Scale with `--scale dask-worker=N`.
  dask-worker:
    <<: *dicesim
    command:
      [dask, worker, "tls://dask-scheduler:8786", --nthreads, "1", --no-nanny, --no-dashboard,
       --dashboard-address, "127.0.0.1:8790"]
    environment: *dask-settings
    volumes: ["dask-keys:/home/dicesim/dask-keys:ro"]
    expose: ["8790"]
    deploy:
      replicas: 2
    depends_on:
      dask-scheduler: { condition: service_healthy }
    healthcheck:
      <<: *checks
      test: [CMD, python, -c, *fetch, "http://127.0.0.1:8790/health"]

volumes:
  database:
  database-socket:
  dask-keys:
  prefect-keys:
  results:
