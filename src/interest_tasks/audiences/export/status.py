"""How a segment stands at its destination: what is live and since when, what waits, and what went wrong."""

from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial

from pydantic import BaseModel

from interest_tasks.audiences.artifacts import DELIVERY, Delivery
from interest_tasks.audiences.define.definitions import Definition
from interest_tasks.audiences.define.saved import Saved
from interest_tasks.audiences.export import deliveries, members
from interest_tasks.audiences.rankings.publication import Publication
from interest_tasks.storage import database
from interest_tasks.storage.artifacts import fingerprint
from interest_tasks.storage.workspace import Workspace


class Attempt(BaseModel):
    """The last try at exporting a segment."""

    at: datetime
    source: str | None = None
    """What it brought the segment up to."""
    failure: str | None = None


@dataclass(frozen=True)
class Status:
    live: int
    """How many users the destination holds."""
    sent: Delivery | None
    """The latest delivery, if it has arrived."""
    at: datetime | None
    """When an export was last tried."""
    failure: str | None
    additions: int
    removals: int
    """How many ids the next export adds and removes."""
    empty: bool = False
    """Whether it holds no one after that, because the audience is deleted or too small."""

    @property
    def pending(self) -> bool:
        return bool(self.additions or self.removals)


def source(published: Publication, definition: Definition, control_share: float) -> str:
    """Changes whenever a segment's members may have."""
    return fingerprint([published.today.folder, repr(definition), control_share])


def record(ws: Workspace, segment_id: str, source: str | None = None, error: Exception | None = None) -> None:
    attempt = Attempt(at=datetime.now(UTC), source=source, failure=error and (str(error) or repr(error)))
    ws.write(_path(segment_id), attempt.model_dump_json().encode())


def status(
    ws: Workspace,
    published: Publication,
    audience: Saved,
    definition: Definition | None,
    deleted: bool = False,
) -> Status:
    """With no `definition` the segment stays as it is, unless the audience is `deleted`."""
    segment_id, share = audience.segment_id, audience.control_share
    attempt = ws.read_json(_path(segment_id), Attempt.model_validate)
    last, sent = ws.manifest(DELIVERY.at(segment_id)), deliveries.last_sent(ws, segment_id)
    live = deliveries.live_size(ws, segment_id)
    at = attempt.at if attempt else datetime.fromtimestamp(last.written_at, UTC) if last else None
    waiting = partial(Status, live, sent, at, attempt and attempt.failure)
    if definition is None:
        return waiting(0, len(deliveries.targeted(ws, segment_id)), empty=True) if deleted else waiting(0, 0)
    if attempt and sent and sent.size and attempt.source == source(published, definition, share):
        return waiting(0, 0)
    with database.connect(ws) as con:
        members.select(published, definition, segment_id, share, con).to_table("members")
        con.register("targeted", deliveries.targeted(ws, segment_id))
        least = ws.settings.audiences.min_size
        [counts] = database.query(con, "audiences/export/waiting", min_size=least).fetchall()
    return waiting(*counts)


def _path(segment_id: str) -> str:
    return f"{DELIVERY.at(segment_id).key}.attempt"
