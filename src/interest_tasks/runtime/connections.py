"""Airflow's own lookup of Connections: its secrets backend, the environment, and then its database."""

from airflow.sdk import Connection
from airflow.sdk.exceptions import AirflowNotFoundException

from interest_tasks.storage.connections import Login


def find(connection: str) -> Login | None:
    """Airflow also masks what it finds in the task's log."""
    try:
        found = Connection.get(connection)
    except AirflowNotFoundException:
        return None
    return Login(found.host, found.port, found.schema, found.login, found.password, found.extra_dejson)
