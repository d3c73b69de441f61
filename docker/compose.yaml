# Airflow with Celery workers, on a workspace in S3. See docs/deployment.md.
#
#   docker/make-env s3://BUCKET/WORKSPACE
#   docker compose -f docker/compose.yaml up --build --scale worker=4
name: interest-tasks

x-workspace: &workspace
  INTEREST_TASKS_WORKSPACE: ${WORKSPACE:?run docker/make-env first}
  INTEREST_TASKS_SUPPRESSION_KEY: ${SUPPRESSION_KEY:-}
  AWS_ACCESS_KEY_ID: ${AWS_ACCESS_KEY_ID:-}
  AWS_SECRET_ACCESS_KEY: ${AWS_SECRET_ACCESS_KEY:-}
  AWS_SESSION_TOKEN: ${AWS_SESSION_TOKEN:-}
  # The S3 client reads only this name, and fails on an empty region.
  AWS_DEFAULT_REGION: ${AWS_REGION:-${AWS_DEFAULT_REGION:-us-east-1}}
  AWS_ENDPOINT_URL: ${AWS_ENDPOINT_URL:-}

x-environment: &environment
  <<: *workspace
  # Both are for each worker.
  INTEREST_TASKS_MEMORY_LIMIT: ${MEMORY_LIMIT:-8GB}
  INTEREST_TASKS_CONCURRENT_TASKS: ${CONCURRENT_TASKS:-2}
  AIRFLOW__API__SECRET_KEY: ${API_SECRET:?}
  AIRFLOW__API_AUTH__JWT_SECRET: ${JWT_SECRET:?}
  AIRFLOW__CELERY__BROKER_URL: redis://:${REDIS_PASSWORD:?}@redis:6379/0
  AIRFLOW__CELERY__SYNC_PARALLELISM: 1
  AIRFLOW__CELERY__WORKER_CONCURRENCY: ${CONCURRENT_TASKS:-2}
  AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION: "false"
  AIRFLOW__CORE__EXECUTION_API_SERVER_URL: http://api-server:8080/execution/
  AIRFLOW__CORE__EXECUTOR: CeleryExecutor
  AIRFLOW__CORE__FERNET_KEY: ${FERNET_KEY:?}
  AIRFLOW__CORE__LOAD_EXAMPLES: "false"
  AIRFLOW__CORE__MAX_ACTIVE_TASKS_PER_DAG: 128
  AIRFLOW__CORE__PARALLELISM: 128
  AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_USERS: admin:admin,operator:op,seller:user,viewer:viewer
  AIRFLOW__DAG_PROCESSOR__DAG_BUNDLE_CONFIG_LIST: >-
    [{"name": "interest-tasks", "classpath": "interest_tasks.runtime.bundle.Bundle", "kwargs": {}}]
  AIRFLOW__DATABASE__SQL_ALCHEMY_CONN: postgresql+psycopg://airflow:${POSTGRES_PASSWORD:?}@postgres:5432/airflow
  AIRFLOW__SCHEDULER__SCHEDULER_IDLE_SLEEP_TIME: 0.25
  # A dead worker's task is given to another after this many seconds.
  AIRFLOW__SCHEDULER__TASK_INSTANCE_HEARTBEAT_TIMEOUT: 120
  # Shards queue for as long as the workers are busy, which is no sign of a lost task.
  AIRFLOW__SCHEDULER__TASK_QUEUED_TIMEOUT: 21600
  AIRFLOW__WORKERS__EXECUTION_API_TIMEOUT: 60
  # A worker often sleeps for one heartbeat after its task has ended, which by default is 5 s.
  AIRFLOW__WORKERS__MIN_HEARTBEAT_INTERVAL: 2
  AIRFLOW__WORKERS__MAX_FAILED_HEARTBEATS: 75

x-check: &check
  interval: 30s
  timeout: 30s
  retries: 5
  start_period: 60s

x-airflow: &airflow
  build: { context: .., dockerfile: docker/Dockerfile }
  init: true
  restart: unless-stopped
  environment: *environment
  volumes: [logs:/home/airflow/logs]
  depends_on:
    migrate: { condition: service_completed_successfully }
    redis: { condition: service_healthy }

services:
  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: airflow
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck: { <<: *check, interval: 5s, test: [CMD, pg_isready, -h, 127.0.0.1, -U, airflow] }

  redis:
    image: redis:7.2
    restart: unless-stopped
    command: [redis-server, --requirepass, "${REDIS_PASSWORD:?}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?}
    healthcheck: { <<: *check, interval: 5s, test: [CMD-SHELL, redis-cli ping | grep -q PONG] }

  migrate:
    <<: *airflow
    command: [airflow, db, migrate]
    restart: "no"
    depends_on:
      postgres: { condition: service_healthy }

  api-server:
    <<: *airflow
    command:
      - sh
      - -c
      - >-
        umask 077
        && printenv PASSWORDS >"$$AIRFLOW_HOME/simple_auth_manager_passwords.json.generated"
        && exec airflow api-server
    environment:
      <<: *environment
      PASSWORDS: >-
        {"admin": "${ADMIN_PASSWORD:?}", "operator": "${OPERATOR_PASSWORD:?}",
        "seller": "${SELLER_PASSWORD:?}", "viewer": "${VIEWER_PASSWORD:?}"}
    ports: ["127.0.0.1:${PORT:-8080}:8080"]
    healthcheck:
      <<: *check
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://api-server:8080/api/v2/monitor/health')"]

  scheduler:
    <<: *airflow
    command: [airflow, scheduler, --skip-serve-logs]
    healthcheck: { <<: *check, test: [CMD, airflow, jobs, check, --job-type, SchedulerJob, --local] }

  dag-processor:
    <<: *airflow
    command: [airflow, dag-processor]
    healthcheck: { <<: *check, test: [CMD, airflow, jobs, check, --job-type, DagProcessorJob, --local] }

  triggerer:
    <<: *airflow
    command: [airflow, triggerer, --skip-serve-logs]
    healthcheck: { <<: *check, test: [CMD, airflow, jobs, check, --job-type, TriggererJob, --local] }

  worker:
    <<: *airflow
    command: [airflow, celery, worker, --skip-serve-logs]
    deploy: { replicas: 2 }
    stop_grace_period: 5m
    healthcheck:
      <<: *check
      test:
        - CMD-SHELL
        - >-
          celery --app airflow.providers.celery.executors.celery_executor.app
          inspect ping --timeout 20 --destination "celery@$$HOSTNAME"

  # Segments and ranked ads over HTTP. It only reads the workspace, and gets none of Airflow's secrets.
  serve:
    build: { context: .., dockerfile: docker/Dockerfile }
    init: true
    restart: unless-stopped
    command: [interest-tasks, serve, --host, 0.0.0.0, --port, "8090"]
    environment:
      <<: *workspace
      INTEREST_TASKS_SERVE_TOKEN: ${SERVE_TOKEN:-}
    ports: ["127.0.0.1:${SERVE_PORT:-8090}:8090"]
    healthcheck:
      <<: *check
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://serve:8090/health')"]

volumes:
  logs:
  postgres:
