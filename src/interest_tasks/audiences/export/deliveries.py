"""One slot's numbered deliveries: what should be there, against what is known to be there.

A delivery is committed to the workspace before it is sent, and marked as sent afterwards. So where consumers
count deliveries, a crash can repeat a number, but never with other contents.

Either side may have lost something since: a destination is emptied, or a workspace is restored from a backup.
So a delivery holds only the changes if the destination agrees with our record. If not, it is a full one: it
takes a number that neither side has used, adds every member, and removes everyone else whom either knows of.

A row of the record is sent as its `email` if it has one, and else as its `user_id`, by which erasure finds it.
"""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from interest_tasks.audiences.artifacts import Delivery, Route
from interest_tasks.audiences.export.destinations.interface import Adapter, Parcel
from interest_tasks.audiences.export.slots import Slot
from interest_tasks.sessions import links
from interest_tasks.storage import database, suppression
from interest_tasks.storage.artifacts import Manifest
from interest_tasks.storage.workspace import Workspace

log = logging.getLogger(__name__)

Select = Callable[[database.Connection], duckdb.DuckDBPyRelation]
"""Gives the `user_id` and `email` of a segment's members. The view `sent` holds those of its last delivery."""

TRUSTED_SECONDS = 7 * 24 * 3600
"""A destination that cannot be read gets a full delivery this often, which also renews memberships that lapse."""

_CHANGES = "changes.parquet"
_NO_CHANGES = pa.schema(dict.fromkeys(["user_id", "email", "change"], pa.string())).empty_table()
_NONE_YET = Delivery(format="csv", destination="")


@dataclass(frozen=True)
class _Standing:
    """How the destination compares with our record."""

    number: int
    """The last that the destination has seen."""
    members: set[str] | None
    agrees: bool


def targeted(ws: Workspace, last: Manifest[Delivery] | None) -> pa.Table:
    """The `id`s that the destination holds by our record, without a delivery that is on its way."""
    arrived = last and is_sent(ws, last)
    return pa.table({"id": _ids(_changes(ws, last), "keep", "add" if arrived else "remove")})


def live_size(ws: Workspace, last: Manifest[Delivery] | None) -> int:
    return last.facts.size if last and is_sent(ws, last) else len(targeted(ws, last))


def is_live(ws: Workspace, delivery: Manifest[Delivery]) -> bool:
    """Whether the destination may still be targeting anyone."""
    return bool(delivery.facts.size) or not is_sent(ws, delivery)


def is_sent(ws: Workspace, delivery: Manifest[Delivery]) -> bool:
    return delivery.facts.number <= _last_number_sent(ws, delivery.key)


def _last_number_sent(ws: Workspace, key: str) -> int:
    return ws.read_json(f"{key}.sent") or 0


def advance(
    ws: Workspace, slot: Slot, route: Route, adapter: Adapter, source: object, select: Select
) -> Delivery:
    """Bring a slot to what `select` gives.

    `source` changes whenever the selection may have. Hold the `exports` lock.
    """
    last = ws.manifest(slot.artifact)
    if adapter.in_sequence and last and not last.lost and not is_sent(ws, last):
        _finish(ws, slot, adapter, last)
    standing = _compare(ws, slot, adapter, last)
    if standing.number > _last_number_sent(ws, slot.artifact.key):
        log.warning(
            "%s is at delivery %d, which this workspace has no record of. If the workspace was restored "
            "from a backup, run `forget` again for everyone who was erased since.",
            *(slot, standing.number),
        )
        adapter.pass_over(slot.segment_id, standing.number)
    inputs = {
        "stage": 3,
        "source": [source, slot.audience],
        "route": route,
        "suppressed": suppression.digest(ws),
        "min_size": ws.settings.audiences.min_size,
        "mends": None if standing.agrees else [standing.number, last and last.folder],
    }
    delivery = ws.commit(slot.artifact, inputs, _write_changes, ws, slot, select, last, standing, route)
    if not is_sent(ws, delivery):
        _send(ws, slot, adapter, delivery)
    elif standing.agrees and standing.members is not None:
        adapter.confirm(slot.segment_id, delivery.facts.number)
    return delivery.facts


def _finish(ws: Workspace, slot: Slot, adapter: Adapter, delivery: Manifest[Delivery]) -> None:
    """Send a delivery that a crash or an error cut short, unless the destination is already past it."""
    number, held = delivery.facts.number, adapter.held(slot.segment_id)
    if held and held.number <= number:
        # If earlier deliveries were lost, the whole list is left as it is, so that a full delivery follows.
        follows = held.members is not None and held.number in (0, number - 1, number)
        full = number == 1 if delivery.facts.full is None else delivery.facts.full
        _send(ws, slot, adapter, delivery, with_members=follows or full)


def _compare(ws: Workspace, slot: Slot, adapter: Adapter, last: Manifest[Delivery] | None) -> _Standing:
    held, before = adapter.held(slot.segment_id), last.facts if last else _NONE_YET
    if held is None:
        is_due = bool(before.size) and time.time() - before.last_full > TRUSTED_SECONDS
        return _Standing(0, None, agrees=bool(last and not last.lost and is_sent(ws, last) and not is_due))
    if not held.number and held.members is None and not before.size:
        # Nothing is left of an empty segment. That is fine if a full delivery has repeated its removals.
        return _Standing(0, None, agrees=bool(last) and before.full is not False)
    agrees = (
        held.number in (0, before.number)
        and held.in_form
        and held.members == set(_ids(_changes(ws, last), "add", "keep").to_pylist())
    )
    return _Standing(held.number, held.members, agrees)


def _write_changes(
    folder: Path,
    ws: Workspace,
    slot: Slot,
    select: Select,
    last: Manifest[Delivery] | None,
    standing: _Standing,
    route: Route,
) -> Delivery:
    before = last.facts if last else _NONE_YET
    recorded, full = _changes(ws, last), not standing.agrees
    there = pa.array(list(standing.members or ()) if full else [], pa.string())
    emails = there if slot.ids == "email" else pa.nulls(len(there), pa.string())
    listed = pa.table({"user_id": there, "email": emails})
    # Who is targeted now is best known by the destination, if it is ahead of our record or the record is gone.
    is_ahead = standing.members is not None and (standing.number > before.number or not len(recorded))
    # A full delivery repeats earlier removals, which may have been lost unread. A new destination gets none:
    # it must not learn the ids of former members.
    is_same_place = before.export_to == route.export_to or before.destination == route.destination
    options = {"min_size": ws.settings.audiences.min_size, "resend": full, "repeat": full and is_same_place}
    with database.connect(ws) as con:
        con.register("recorded", recorded)
        con.register("listed", listed)
        con.register("sent", listed if is_ahead else _rows(recorded, "add", "keep"))
        select(con).to_table("members")
        links.attach_current(ws, con)
        [(people,)] = database.query(con, "audiences/export/people").fetchall()
        database.write_parquet(con, folder / _CHANGES, "audiences/export/changes", **options)
        counts = dict(con.read_parquet(str(folder / _CHANGES)).value_counts("change").fetchall())
    added, removed, kept = (counts.get(change, 0) for change in ("add", "remove", "keep"))
    facts = {**dict(route), "audience": slot.audience, "size": people if added + kept else 0}
    if added or removed or (full and standing.number):
        number = max(_last_number_sent(ws, last.key) if last else 0, standing.number) + 1
        last_full = time.time() if full or not kept else before.last_full
        return Delivery(**facts, number=number, added=added, removed=removed, full=full, last_full=last_full)
    return before.model_copy(update=facts)


def _changes(ws: Workspace, delivery: Manifest[Delivery] | None) -> pa.Table:
    if not delivery or delivery.lost:
        return _NO_CHANGES
    stored = database.read_parquet(ws, delivery, _CHANGES)  # In format 1 it has no `email`.
    return pa.concat_tables([_NO_CHANGES, stored], promote_options="permissive")


def _rows(changes: pa.Table, *kinds: str) -> pa.Table:
    return changes.filter(pc.is_in(changes["change"], pa.array(kinds))).select(["user_id", "email"])


def _ids(changes: pa.Table, *kinds: str) -> pa.ChunkedArray:
    rows = _rows(changes, *kinds)
    return pc.coalesce(rows["email"], rows["user_id"])


def _send(
    ws: Workspace, slot: Slot, adapter: Adapter, delivery: Manifest[Delivery], with_members: bool = True
) -> None:
    facts, changes = delivery.facts, _changes(ws, delivery)
    members = _ids(changes, "add", "keep") if with_members else None
    adapter.send(
        slot.segment_id, Parcel(facts.number, _ids(changes, "add"), _ids(changes, "remove"), members)
    )
    ws.write_json(f"{delivery.key}.sent", facts.number)
    counts = facts.size, facts.added, facts.removed
    log.info("Exported %s, delivery %d: %d users, %d added, %d removed", slot, facts.number, *counts)
