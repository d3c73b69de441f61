"""What each process of the embedded Airflow runs first, as its `airflow_local_settings`."""

import gc
import sqlite3
import sys

from sqlalchemy import Connection, Engine, event

if "api-server" in sys.argv:
    # It builds thousands of models as it starts, and would spend a third of that time looking for garbage.
    gc.set_threshold(100_000)


@event.listens_for(Engine, "savepoint")
def _lock_before_savepoint(connection: Connection, name: str | None) -> None:
    """A savepoint outside a transaction starts as a reader, and SQLite fails a reader that turns writer
    without waiting for the lock. That breaks the creation of backfills, and crashes the scheduler."""
    driver = connection.connection.driver_connection
    if isinstance(driver, sqlite3.Connection) and not driver.in_transaction:
        driver.execute("BEGIN IMMEDIATE")
