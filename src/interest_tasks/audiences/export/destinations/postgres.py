"""A PostgreSQL table with one row a segment and id. A delivery is one transaction."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, LiteralString

from interest_tasks.audiences.export.destinations.interface import Adapter, Held, Parcel, batches, sender
from interest_tasks.errors import UserError
from interest_tasks.settings.audiences import Destination
from interest_tasks.storage import postgres
from interest_tasks.storage.workspace import Workspace

_BATCH = 100_000
_CREATE = """
CREATE TABLE {} (
    segment_id text NOT NULL, user_id text NOT NULL, sender text NOT NULL, PRIMARY KEY (segment_id, user_id)
)"""
_ADD = """
INSERT INTO {} (segment_id, sender, user_id) SELECT %s, %s, unnest(%s::text[]) ON CONFLICT DO NOTHING"""


class Postgres(Adapter):
    def __init__(self, ws: Workspace, to: Destination) -> None:
        super().__init__(ws, to)
        self.con = postgres.connect(to.path, to.connection)
        from psycopg import sql

        self.table = sql.Identifier(*to.table.split("."))

    def segments(self) -> list[str]:
        with self._transaction():
            return self._column("SELECT DISTINCT segment_id FROM {} WHERE sender = %s", sender(self.ws))

    def held(self, segment_id: str) -> Held:
        with self._transaction():
            return Held(set(self._column("SELECT user_id FROM {} WHERE segment_id = %s", segment_id)) or None)

    def send(self, segment_id: str, parcel: Parcel) -> None:
        with self._transaction():
            if not self._exists():  # IF NOT EXISTS would need the right to create, even so.
                self._execute(_CREATE)
                self._execute("CREATE INDEX ON {} (user_id)")
            for ids in batches(parcel.removed, _BATCH):
                self._execute("DELETE FROM {} WHERE segment_id = %s AND user_id = ANY(%s)", segment_id, ids)
            for ids in batches(parcel.added, _BATCH):
                self._execute(_ADD, segment_id, sender(self.ws), ids)

    def close(self) -> None:
        self.con.close()

    def _exists(self) -> bool:
        [(found,)] = self.con.execute("SELECT to_regclass(%s)", [self.table.as_string(self.con)])
        return bool(found)

    def _column(self, query: LiteralString, value: str) -> list[str]:
        return [row[0] for row in self._execute(query, value)] if self._exists() else []

    def _execute(self, query: LiteralString, *values: object) -> Any:
        from psycopg import sql

        return self.con.execute(sql.SQL(query).format(self.table), values or None)

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        import psycopg

        try:
            with self.con.transaction():
                # Someone's lock on the table must not hold up the other destinations, or an erasure.
                self.con.execute("SET LOCAL lock_timeout = '60s'")
                yield
        except psycopg.Error as error:
            # The lines after the first quote rows.
            reason = f"PostgreSQL, table {self.to.table}: {str(error).splitlines()[0].rstrip('.')}."
            raise (OSError if isinstance(error, psycopg.OperationalError) else UserError)(reason) from None
