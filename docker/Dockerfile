# One image for every Airflow component. Build it from the repository's root.
FROM python:3.11-slim

COPY pyproject.toml constraints.txt README.md LICENSE /source/
COPY dags /source/dags
COPY plugins /source/plugins
COPY sql /source/sql
COPY src /source/src
RUN pip install --no-cache-dir -c /source/constraints.txt "/source[celery,s3,delta,postgres,redis]" \
    && useradd --create-home --uid 50000 airflow

USER airflow
WORKDIR /home/airflow
ENV AIRFLOW_HOME=/home/airflow NUMBA_CACHE_DIR=/home/airflow/.cache/numba
# A volume takes its owner from the folder that it is mounted on.
RUN mkdir logs
