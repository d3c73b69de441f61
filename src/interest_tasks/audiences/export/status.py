"""How an audience stands at each destination: what is live and since when, what waits, and what went wrong."""

from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial

from pydantic import BaseModel

from interest_tasks.audiences.artifacts import Delivery
from interest_tasks.audiences.define import saved
from interest_tasks.audiences.define.definitions import Definition
from interest_tasks.audiences.define.saved import Saved
from interest_tasks.audiences.export import deliveries, members, slots
from interest_tasks.audiences.export.slots import Slot
from interest_tasks.audiences.rankings.publication import Publication
from interest_tasks.storage import database, suppression
from interest_tasks.storage.artifacts import Manifest, fingerprint
from interest_tasks.storage.workspace import Workspace


class Attempt(BaseModel):
    """The last try at exporting to a slot."""

    at: datetime
    source: str | None = None
    """What it brought the slot up to."""
    failure: str | None = None


@dataclass(frozen=True)
class Status:
    slot: Slot
    claimed: bool
    """Whether the audience still goes there."""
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
    """Whether it holds no one after that, because the audience is deleted, taken off or too small."""

    @property
    def pending(self) -> bool:
        return bool(self.additions or self.removals)


class Board:
    """The records of all slots, read once for any number of audiences."""

    def __init__(self, ws: Workspace) -> None:
        self.ws, self.recorded = ws, slots.recorded(ws)

    def live(self, segment_id: str) -> dict[Slot, int]:
        """How many users each slot holds that this audience was the last to fill, if any."""
        own = (slot for slot in self.recorded if slot.audience == segment_id)
        return {slot: size for slot in own if (size := deliveries.live_size(self.ws, self.recorded[slot]))}

    def of(
        self, published: Publication, audience: Saved, definition: Definition | None, leaving: bool = False
    ) -> list[Status]:
        """At its destinations, and then wherever it is still live.

        With no `definition` its slots stay as they are, unless it is `leaving` them all.
        """
        claimed = slots.claimed(self.ws, audience) if saved.by_id(self.ws, audience.segment_id) else []
        left = [
            slot
            for slot, last in self.recorded.items()
            if slot.audience == audience.segment_id
            and slot not in claimed
            and deliveries.is_live(self.ws, last)
        ]
        of_slot = partial(_status, self.ws, published, audience)
        return [
            *(of_slot(slot, self.recorded.get(slot), True, definition, leaving) for slot in claimed),
            *(of_slot(slot, self.recorded[slot], False, None, True) for slot in left),
        ]


def source(published: Publication, definition: Definition, control_share: float, slot: Slot) -> str:
    """Changes whenever what a slot should hold may have."""
    return fingerprint([published.today.folder, repr(definition), control_share, slot.audience, slot.ids])


def record(ws: Workspace, slot: Slot, source: str | None = None, error: Exception | None = None) -> None:
    attempt = Attempt(at=datetime.now(UTC), source=source, failure=error and (str(error) or repr(error)))
    ws.write(_path(slot), attempt.model_dump_json().encode())


def _status(
    ws: Workspace,
    published: Publication,
    audience: Saved,
    slot: Slot,
    last: Manifest[Delivery] | None,
    claimed: bool,
    definition: Definition | None,
    leaving: bool,
) -> Status:
    attempt = ws.read_json(_path(slot), Attempt.model_validate)
    sent = last.facts if last and deliveries.is_sent(ws, last) else None
    at = attempt.at if attempt else datetime.fromtimestamp(last.written_at, UTC) if last else None
    waiting = partial(
        Status, slot, claimed, deliveries.live_size(ws, last), sent, at, attempt and attempt.failure
    )
    if definition is None:
        return waiting(0, len(deliveries.targeted(ws, last)), empty=True) if leaving else waiting(0, 0)
    wanted = source(published, definition, audience.control_share, slot)
    if attempt and sent and sent.size and attempt.source == wanted:
        return waiting(0, 0)
    key = fingerprint([wanted, last and [last.folder, last.lost], bool(sent), suppression.digest(ws)])
    if key not in published.waiting:
        with database.connect(ws) as con:
            members.as_sent(published, definition, audience, slot.ids, con).to_table("members")
            con.register("targeted", deliveries.targeted(ws, last))
            least = ws.settings.audiences.min_size
            [counts] = database.query(con, "audiences/export/waiting", min_size=least).fetchall()
        published.waiting[key] = counts
    return waiting(*published.waiting[key])


def _path(slot: Slot) -> str:
    return f"{slot.artifact.key}.attempt"
