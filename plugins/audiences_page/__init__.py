"""The Audiences page: a small server-rendered application that Airflow mounts."""
