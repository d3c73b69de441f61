"""Run a SQL file on literal rows."""

from interest_tasks.audiences import control
from interest_tasks.ingest.fields import values
from interest_tasks.storage.database import connect, query


def rows(name, tables, columns="*", order="ALL", **params):
    """`tables` gives each input's VALUES, by its name and columns, as in `{"t(a, b)": "(1, 2)"}`.

    With `order=None` the rows stay in the file's own order. An id that starts with "erased" is suppressed.
    """
    with connect() as con:
        values.attach(con)
        control.attach(con)
        con.execute(
            "CREATE SCHEMA published; CREATE MACRO is_suppressed(id) AS coalesce(id ^@ 'erased', false)"
        )
        for table, literal in tables.items():
            alias = table.removeprefix("published.")
            con.execute(f"CREATE TABLE {table.partition('(')[0]} AS FROM (VALUES {literal}) AS {alias}")
        found = query(con, name, **params).select(columns)
        return (found.order(order) if order else found).fetchall()
