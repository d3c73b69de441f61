"""Log in to PostgreSQL, and say plainly why that failed."""

import re
from typing import TYPE_CHECKING

from interest_tasks.errors import UserError
from interest_tasks.storage import connections

if TYPE_CHECKING:
    import psycopg

_WRONG_LOGIN = re.compile("password|authentication|pg_hba|does not exist|permi(ssion|tted)|invalid")


def connect(url: str, connection: str | None) -> "psycopg.Connection":
    """What the URL leaves out comes from the Connection, and then from libpq's variables and files.

    A server that cannot be reached gives a ConnectionError, which Airflow retries.
    """
    try:
        import psycopg
    except ImportError:
        raise UserError("PostgreSQL needs an extra: pip install 'interest-tasks[postgres]'") from None
    options = {"connect_timeout": 30, "application_name": "interest-tasks", "client_encoding": "utf8"}
    options |= connections.for_postgres(connection) if connection else {}
    try:
        options |= psycopg.conninfo.conninfo_to_dict(url)
        return psycopg.connect(**options, prepare_threshold=None)  # type: ignore[arg-type]
    except psycopg.Error as error:
        reason = str(error).strip().partition("\n")[0].removeprefix("connection failed: ").rstrip(".")
        if isinstance(error, psycopg.ProgrammingError):
            raise UserError(f"{url} is not like postgresql://user@host:5432/database: {reason}.") from None
        if not _WRONG_LOGIN.search(reason):
            raise ConnectionError(f"Cannot reach {url}: {reason}.") from None
        advice = (
            f"Check the Connection {connection}."
            if connection
            else "Name an Airflow Connection in the `connection` setting, or use PGPASSWORD or ~/.pgpass."
        )
        raise UserError(f"Cannot log in to {url}: {reason}. {advice}") from None
