"""Run a SQL file on literal rows."""

from interest_tasks.ingest.fields import values
from interest_tasks.storage.database import connect, query


def rows(name, tables, columns="*", **params):
    """`tables` gives each input's VALUES, by its name and columns, as in `{"t(a, b)": "(1, 2)"}`."""
    with connect() as con:
        values.attach(con)
        for table, literal in tables.items():
            con.execute(f"CREATE TABLE {table.partition('(')[0]} AS FROM (VALUES {literal}) AS {table}")
        return query(con, name, **params).select(columns).order("ALL").fetchall()
