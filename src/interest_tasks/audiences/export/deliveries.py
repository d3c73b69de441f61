"""One segment's numbered deliveries.

A delivery is committed to the workspace before it is sent, and marked as sent afterwards. So a crash can
repeat a number, but never with other contents.

Either side may have lost something since: a destination is emptied, or a workspace is restored from a backup.
So a delivery holds only the changes if the destination agrees with our record. If not, it is a full one: it
takes a number that neither side has used, adds every member, and removes everyone else whom either knows of.
"""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from interest_tasks.audiences.artifacts import DELIVERY, Delivery, Route
from interest_tasks.audiences.export import files
from interest_tasks.audiences.export.segment_folder import SegmentFolder
from interest_tasks.sessions import links
from interest_tasks.storage import database, suppression
from interest_tasks.storage.artifacts import Manifest
from interest_tasks.storage.workspace import Workspace

log = logging.getLogger(__name__)

Select = Callable[[database.Connection], duckdb.DuckDBPyRelation]
"""Gives the `user_id` of a segment's members. The view `sent` holds those of its last delivery."""

_CHANGES = "changes.parquet"
_NO_CHANGES = pa.schema({"user_id": pa.string(), "change": pa.string()}).empty_table()
_NONE_YET = Delivery(format="csv", destination="")


@dataclass(frozen=True)
class _Standing:
    """How the destination compares with our record."""

    number: int
    """The last that the destination has seen."""
    members: set[str] | None
    agrees: bool


def latest(ws: Workspace) -> dict[str, Manifest[Delivery]]:
    """Each segment's latest delivery, by segment id."""
    return {manifest.key.rpartition("/")[2]: manifest for manifest in ws.manifests(DELIVERY)}


def last_sent(ws: Workspace, segment_id: str) -> Delivery | None:
    """A segment's latest delivery, if it has arrived."""
    delivery = ws.manifest(DELIVERY.at(segment_id))
    return delivery.facts if delivery and _is_sent(ws, delivery) else None


def targeted(ws: Workspace, segment_id: str) -> pa.Table:
    """The `user_id` of those whom the destination holds by our record, without a delivery that is on its way."""
    last = ws.manifest(DELIVERY.at(segment_id))
    arrived = last and _is_sent(ws, last)
    return pa.table({"user_id": _users(_changes(ws, last), "keep", "add" if arrived else "remove")})


def live_size(ws: Workspace, segment_id: str) -> int:
    sent = last_sent(ws, segment_id)
    return sent.size if sent else len(targeted(ws, segment_id))


def is_live(ws: Workspace, delivery: Manifest[Delivery]) -> bool:
    """Whether the destination may still be targeting anyone."""
    return bool(delivery.facts.size) or not _is_sent(ws, delivery)


def _is_sent(ws: Workspace, delivery: Manifest[Delivery]) -> bool:
    return delivery.facts.number <= _last_number_sent(ws, delivery.key)


def _last_number_sent(ws: Workspace, key: str) -> int:
    return ws.read_json(f"{key}.sent") or 0


def advance(ws: Workspace, segment_id: str, source: object, select: Select, route: Route) -> Delivery:
    """Bring a segment to what `select` gives, by this route.

    `source` changes whenever the selection may have. Hold the `exports` lock.
    """
    artifact = DELIVERY.at(segment_id)
    folder = SegmentFolder(files.destination(ws, route.export_to), segment_id)
    last = ws.manifest(artifact)
    if last and not last.lost and not _is_sent(ws, last):
        _finish(ws, last, folder)
    standing = _compare(ws, last, folder, route)
    if standing.number > _last_number_sent(ws, artifact.key):
        log.warning(
            "%s is at delivery %d, which this workspace has no record of. If the workspace was restored "
            "from a backup, run `forget` again for everyone who was erased since.",
            *(segment_id, standing.number),
        )
        folder.close(standing.number)
    inputs = {
        "stage": 2,
        "source": source,
        "route": [route.export_to, route.format, ws.location],
        "suppressed": suppression.digest(ws),
        "min_size": ws.settings.audiences.min_size,
        "mends": None if standing.agrees else [standing.number, last and last.folder],
    }
    delivery = ws.commit(artifact, inputs, _write_changes, ws, select, last, standing, route)
    if not _is_sent(ws, delivery):
        _send(ws, delivery, folder)
    elif standing.agrees and standing.members is not None:
        folder.write_receipt(ws, delivery.facts.number)
    return delivery.facts


def _finish(ws: Workspace, delivery: Manifest[Delivery], folder: SegmentFolder) -> None:
    """Send a delivery that a crash or an error cut short, unless the destination is already past it."""
    number, there = delivery.facts.number, folder.last_number()
    if there <= number:
        # If earlier deliveries were lost, `members` is left as it is, so that a full delivery follows.
        follows = bool(folder.formats()) and there in (0, number - 1, number)
        full = number == 1 if delivery.facts.full is None else delivery.facts.full
        _send(ws, delivery, folder, with_members=follows or full)


def _compare(
    ws: Workspace, last: Manifest[Delivery] | None, folder: SegmentFolder, route: Route
) -> _Standing:
    number, members = folder.last_number(), folder.members()
    before = last.facts if last else _NONE_YET
    if not number and members is None and not before.size:
        # An empty segment's folder has been deleted. That is fine if a full delivery has repeated its removals.
        return _Standing(0, None, agrees=bool(last) and before.full is not False)
    agrees = (
        number in (0, before.number)
        and folder.formats() == [route.format]
        and members == set(_users(_changes(ws, last), "add", "keep").to_pylist())
    )
    return _Standing(number, members, agrees)


def _write_changes(
    folder: Path,
    ws: Workspace,
    select: Select,
    last: Manifest[Delivery] | None,
    standing: _Standing,
    route: Route,
) -> Delivery:
    before = last.facts if last else _NONE_YET
    recorded, full = _changes(ws, last), not standing.agrees
    listed = pa.array(list(standing.members or ()) if full else [], pa.string())
    # Who is targeted now is best known by the destination, if it is ahead of our record or the record is gone.
    is_ahead = standing.members is not None and (standing.number > before.number or not len(recorded))
    # A full delivery repeats earlier removals, which may have been lost unread. A new destination gets none:
    # it must not learn the ids of former members.
    is_same_place = before.export_to == route.export_to or before.destination == route.destination
    options = {"min_size": ws.settings.audiences.min_size, "resend": full, "repeat": full and is_same_place}
    with database.connect(ws) as con:
        con.register("recorded", recorded)
        con.register("listed", pa.table({"user_id": listed}))
        con.register("sent", pa.table({"user_id": listed if is_ahead else _users(recorded, "add", "keep")}))
        select(con).to_table("members")
        links.attach_current(ws, con)
        [(people,)] = database.query(con, "audiences/export/people").fetchall()
        database.write_parquet(con, folder / _CHANGES, "audiences/export/changes", **options)
        counts = dict(con.read_parquet(str(folder / _CHANGES)).value_counts("change").fetchall())
    added, removed, kept = (counts.get(change, 0) for change in ("add", "remove", "keep"))
    size = people if added + kept else 0
    if added or removed or (full and standing.number):
        number = max(_last_number_sent(ws, last.key) if last else 0, standing.number) + 1
        return Delivery(**dict(route), number=number, size=size, added=added, removed=removed, full=full)
    return before.model_copy(update={**dict(route), "size": size})


def _changes(ws: Workspace, delivery: Manifest[Delivery] | None) -> pa.Table:
    return database.read_parquet(ws, delivery, _CHANGES) if delivery and not delivery.lost else _NO_CHANGES


def _users(changes: pa.Table, *kinds: str) -> pa.ChunkedArray:
    return changes["user_id"].filter(pc.is_in(changes["change"], pa.array(kinds)))


def _send(
    ws: Workspace, delivery: Manifest[Delivery], folder: SegmentFolder, with_members: bool = True
) -> None:
    """The `add` file goes last: once a consumer can apply the delivery, the folder shows that it was made."""
    number, kind, changes = delivery.facts.number, delivery.facts.format, _changes(ws, delivery)
    folder.write(f"{number:06d}-remove", _users(changes, "remove"), kind)
    if with_members:
        folder.write_receipt(ws, number)
        folder.write_members(_users(changes, "add", "keep"), kind)
    folder.write(f"{number:06d}-add", _users(changes, "add"), kind)
    ws.write_json(f"{delivery.key}.sent", number)
    counts = delivery.facts.size, delivery.facts.added, delivery.facts.removed
    log.info("Exported %s, delivery %d: %d users, %d added, %d removed", folder.segment_id, number, *counts)
