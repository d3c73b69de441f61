"""Redis: a set of ids for each segment, and for an ad server's lookups a set of segments for each id."""

from collections.abc import Iterator
from contextlib import contextmanager

from interest_tasks.audiences.export.destinations.interface import Adapter, Held, Parcel, batches, sender
from interest_tasks.errors import UserError
from interest_tasks.settings.audiences import Destination
from interest_tasks.storage import connections
from interest_tasks.storage.workspace import Workspace

_BATCH = 2_000
"""Redis answers no one else during a transaction."""


class Redis(Adapter):
    def __init__(self, ws: Workspace, to: Destination) -> None:
        super().__init__(ws, to)
        try:
            import redis
        except ImportError:
            raise UserError("Redis needs an extra: pip install 'interest-tasks[redis]'") from None
        options = connections.for_redis(to.connection) if to.connection else {}
        options |= redis.connection.parse_url(to.path)
        if not options.get("host"):
            raise UserError(f"{to.path} names no host. Put one in it, or in its Connection.")
        tls = bool(options.pop("connection_class", None)) | bool(options.pop("ssl", None))
        options = {"socket_connect_timeout": 30, "socket_timeout": 60, **options}
        self.server = redis.Redis(**options, ssl=tls, decode_responses=True)
        self.sent = f"{to.prefix}sent-by:{sender(ws)}"
        with self._explained():
            self.server.ping()

    def segments(self) -> list[str]:
        return list(self._set(self.sent))

    def held(self, segment_id: str) -> Held:
        return Held(self._set(f"{self.to.prefix}segment:{segment_id}") or None)

    def send(self, segment_id: str, parcel: Parcel) -> None:
        """Each batch changes both kinds of set or neither, so a segment's set tells which ids' sets have it."""
        segment = f"{self.to.prefix}segment:{segment_id}"
        with self._explained(), self.server.pipeline(transaction=True) as batch:
            self.server.sadd(self.sent, segment_id)
            for change, changed in ((batch.srem, parcel.removed), (batch.sadd, parcel.added)):
                for ids in batches(changed, _BATCH):
                    change(segment, *ids)
                    for one in ids:
                        change(f"{self.to.prefix}user:{one}", segment_id)
                    batch.execute()
            if not self.server.exists(segment):
                self.server.srem(self.sent, segment_id)

    def close(self) -> None:
        self.server.close()

    def _set(self, key: str) -> set[str]:
        with self._explained():
            return set(self.server.sscan_iter(key, count=_BATCH))

    @contextmanager
    def _explained(self) -> Iterator[None]:
        import redis

        try:
            yield
        except redis.AuthenticationError:
            raise UserError(
                f"Cannot log in to {self.to.path}. Check the Connection in its `connection` setting."
            ) from None
        except redis.RedisError as error:
            # The client quotes the command that failed, and the server a key that it refused.
            reason = str(error).rpartition("caused error: ")[2].partition(f"{self.to.prefix}user:")[0]
            raise OSError(f"Redis at {self.to.path}: {reason}") from None
