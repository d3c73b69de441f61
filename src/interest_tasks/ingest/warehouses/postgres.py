"""A PostgreSQL table or query, as a part for each day. The server sums up each day to show which changed."""

import secrets
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, date, datetime, timedelta
from functools import partial
from typing import Any

import pyarrow as pa

from interest_tasks.errors import UserError
from interest_tasks.ingest.discovery import TablePart
from interest_tasks.ingest.formats.table import Table, numbered
from interest_tasks.ingest.warehouses.columns import time_column
from interest_tasks.settings.logs import Source
from interest_tasks.storage import postgres
from interest_tasks.storage.artifacts import fingerprint
from interest_tasks.storage.scans import quoted

_DAY = timedelta(days=1)
_EARLIEST = date(1990, 1, 1)
_MOST_ROWS, _MOST_BYTES = 20_000, 2**24
"""Of one fetch."""
_BEGIN = """
SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY;
SET LOCAL TimeZone = 'UTC';
SET LOCAL DateStyle = 'ISO';
SET LOCAL cursor_tuple_fraction = 1;
SET LOCAL idle_in_transaction_session_timeout = 0
"""
_TYPES = """
SELECT kind.typname::text, kind.typcategory::text
FROM unnest(%s::oid[]) WITH ORDINALITY AS wanted (id, place) JOIN pg_type AS kind ON kind.oid = wanted.id
ORDER BY place
"""
# One row a day: its rows, a sum that changes when any of them does, and the size of the longest.
_DAYS = """
SELECT day, count(*), sum(hashtextextended(whole, 0))::text, max(octet_length(whole))
FROM (SELECT {day} AS day, ROW(source.*)::text AS whole FROM {rows} WHERE {wanted} OFFSET 0) AS days
GROUP BY day
"""


def parts(name: str, source: Source, first: date, last: date) -> list[TablePart]:
    """A part for each day that may have rows of these UTC days, and one for the rows with no usable date."""
    snapshot = _Snapshot(name, source)
    column = time_column(list(snapshot.types), name, source)
    kind = snapshot.types[column][0] if column else ""
    # A time with no zone is sorted by its own date, which may be the day before or after the UTC one.
    margin = timedelta(0) if kind == "timestamptz" or source.timezone == "UTC" else _DAY
    time, undated, day_of, wanted = f"source.{quoted(column or '')}", "true", "NULL::date", "true"
    if kind in ("timestamptz", "timestamp", "date"):
        latest = datetime.now(UTC).date()
        undated = f"({time} IS NULL OR NOT ({_within(time, _EARLIEST, latest)}))"
        day_of = f"CASE WHEN NOT {undated} THEN {time}::date END"
        wanted = f"{undated} OR {_within(time, max(first, _EARLIEST) - margin, min(last, latest) + margin)}"
    found = snapshot.fetch(_DAYS.format(day=day_of, rows=snapshot.rows, wanted=wanted))
    days: dict[date | None, list[Any]] = {None: [0, "", 1]}
    days |= {day: summary for day, *summary in found}
    table = f"{source.path.partition('?')[0].rstrip('/')}/{source.table or 'query'}"
    return [
        TablePart(
            name=f"{table}/{day or ('all' if undated == 'true' else 'undated')}",
            stamp=fingerprint([snapshot.types, rows, checksum]),
            day=day,
            named_day=day,
            days=(day - margin, day + margin) if day else (date.min, date.max),
            # Rows with no usable date are meant to be rejected, however many they are.
            rows=rows if day or undated == "true" else 0,
            table=partial(snapshot.table, _within(time, day, day) if day else undated, longest),
        )
        for day, (rows, checksum, longest) in days.items()
    ]


def _within(time: str, first: date, last: date) -> str:
    return f"{time} >= '{first}' AND {time} < '{last + _DAY}'"


class _Snapshot:
    """One read-only transaction, which ends when the last of its parts is let go. Threads take turns on it."""

    def __init__(self, name: str, source: Source) -> None:
        self.setting = f"sources.{name}.{'table' if source.table else 'query'}"
        self.con = postgres.connect(source.path, source.connection)
        weakref.finalize(self, self.con.close)
        if source.table:
            self.rows = f"{'.'.join(map(quoted, source.table.split('.')))} AS source"
        else:
            self.rows = f"(\n{(source.query or '').strip().removesuffix(';')}\n) AS source"
        with self._explained():
            self.con.execute(_BEGIN)
            # Asking for binary results makes the server refuse more than one statement.
            columns = self.con.execute(f"SELECT * FROM {self.rows} LIMIT 0", binary=True).description or []
            kinds = self.con.execute(_TYPES, [[column.type_code for column in columns]])
            self.types = dict(zip((column.name for column in columns), kinds, strict=True))
        if len(self.types) < len(columns):
            raise UserError(f"Two columns of {self.setting} have the same name. Rename one with AS.")

    def fetch(self, statement: str) -> list[Any]:
        with self._explained():
            return self.con.execute(statement, binary=True).fetchall()

    def table(self, condition: str, longest: int) -> Table:
        """The rows as text, as an export would have them. Arrays and records are JSON."""

        def read(names: list[str]) -> Iterator[pa.RecordBatch]:
            texts = ", ".join(map(self._as_text, names))
            line, at_once = 1, max(1, min(_MOST_ROWS, _MOST_BYTES // longest))
            with self._explained(), self.con.cursor(f"part_{secrets.token_hex(8)}") as cursor:
                cursor.execute(f"SELECT {texts} FROM {self.rows} WHERE {condition}")
                while rows := cursor.fetchmany(at_once):
                    yield numbered([pa.array(cells, pa.string()) for cells in zip(*rows, strict=True)], line)
                    line += len(rows)

        return Table(list(self.types), read)

    def _as_text(self, column: str) -> str:
        is_nested = self.types[column][1] in ("A", "C")
        return f"to_json(source.{quoted(column)})::text" if is_nested else f"source.{quoted(column)}::text"

    @contextmanager
    def _explained(self) -> Iterator[None]:
        import psycopg

        try:
            yield
        except psycopg.Error as error:
            said = error.diag.message_primary or "the connection was lost"
            if isinstance(error, psycopg.OperationalError):
                raise ConnectionError(f"PostgreSQL stopped reading {self.setting}: {said}.") from None
            # Only an error about the statement is quoted: one about a value would show the value.
            if not (error.sqlstate or "").startswith(("42", "3F", "25", "0A")):
                said = f"error {error.sqlstate}, {type(error).__name__}"
            raise UserError(f"PostgreSQL cannot read {self.setting}: {said}.") from None
