"""Lets Airflow's processes share one SQLite file. The embedded Airflow imports this as its local settings."""

import sqlite3

from sqlalchemy import Connection, Engine, event


@event.listens_for(Engine, "savepoint")
def _lock_before_savepoint(connection: Connection, name: str | None) -> None:
    """A savepoint outside a transaction starts as a reader, and SQLite fails a reader that turns writer
    without waiting for the lock. That breaks the creation of backfills, and crashes the scheduler."""
    driver = connection.connection.driver_connection
    if isinstance(driver, sqlite3.Connection) and not driver.in_transaction:
        driver.execute("BEGIN IMMEDIATE")
