"""Daily exports of saved audiences: each segment's whole list, and numbered additions and removals.

A delivery is committed to the workspace before it is sent, and marked as sent afterwards. So a crash can
repeat a number, but never with other contents, and whoever applies the numbers in order holds the whole list.
"""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import duckdb

from interest_tasks.audiences.define import definitions, saved
from interest_tasks.audiences.export import files, members
from interest_tasks.audiences.rankings import publication
from interest_tasks.errors import UserError
from interest_tasks.storage import database, lock, suppression
from interest_tasks.storage.workspace import Facts, Manifest, Workspace

log = logging.getLogger(__name__)

Select = Callable[[database.Connection], duckdb.DuckDBPyRelation]
"""Gives the `user_id` of a segment's members. The view `sent` holds those of its last delivery."""

_CHANGES = "changes.parquet"


def export_saved(ws: Workspace) -> dict[str, int]:
    """Bring every segment at the destination up to date, and return how many users each now holds.

    An audience that cannot be resolved keeps its last export, and is reported after the others have gone out.
    """
    targeted = any(last.facts["size"] or not _is_sent(ws, last) for last in deliveries(ws).values())
    if not targeted and not saved.audiences(ws):
        return {}
    if not targeted and not ws.settings.audiences.export_to:
        log.warning("Saved audiences are not exported, because audiences.export_to is not set")
        return {}
    route = {"destination": files.destination(ws).location, "format": ws.settings.audiences.export_format}
    sizes, problems = {}, []
    with lock.held(ws, "exports"):
        audiences = {audience.segment_id: audience for audience in saved.audiences(ws)}
        for segment_id in sorted(deliveries(ws).keys() - audiences.keys()):
            _advance(ws, segment_id, "deleted", _nobody, route)
        for segment_id, audience in audiences.items():
            published = publication.load(ws)
            try:
                definition = definitions.define(published, audience)
            except UserError as error:
                problems.append(str(error))
                continue
            select = partial(members.select, published, definition, segment_id, audience.control_share)
            facts = route | {"as_of": published.as_of}
            source = [published.today.folder, audience]
            sizes[segment_id] = _advance(ws, segment_id, source, select, facts)["size"]
    for segment_id in (name for name, size in sizes.items() if not size):
        log.warning(
            "%s is not exported: it has fewer than %d users", segment_id, ws.settings.audiences.min_size
        )
    if problems:
        raise UserError(f"{len(problems)} saved audience(s) could not be exported. {' '.join(problems)}")
    return sizes


def remove_suppressed(ws: Workspace) -> int:
    """Send a last removal for everyone on the suppression list, and count them. Erasure calls this first."""
    if not deliveries(ws) and not saved.audiences(ws):
        return 0
    removed = 0
    with lock.held(ws, "exports"):
        for segment_id, last in deliveries(ws).items():
            facts = _advance(
                ws, segment_id, ["suppress", last.folder], partial(_unsuppressed, ws), last.facts
            )
            removed += facts["removed"] if facts["number"] > last.facts["number"] else 0
    return removed


def deliveries(ws: Workspace) -> dict[str, Manifest]:
    """Each segment's latest delivery. Its facts: number, size, added, removed, as_of, destination, format."""
    return {manifest.key.removeprefix("exports/"): manifest for manifest in ws.manifests("exports")}


def last_sent(ws: Workspace, segment_id: str) -> Facts | None:
    """The facts of a segment's latest delivery, if it has arrived."""
    delivery = ws.manifest(f"exports/{segment_id}")
    return delivery.facts if delivery and _is_sent(ws, delivery) else None


def _is_sent(ws: Workspace, delivery: Manifest) -> bool:
    return delivery.facts["number"] <= (ws.read_json(f"{delivery.key}.sent") or 0)


def _nobody(con: database.Connection) -> duckdb.DuckDBPyRelation:
    return con.sql("SELECT user_id FROM sent WHERE false")


def _unsuppressed(ws: Workspace, con: database.Connection) -> duckdb.DuckDBPyRelation:
    suppression.attach(ws, con)
    return con.sql("SELECT user_id FROM sent WHERE NOT is_suppressed(user_id)")


def _advance(ws: Workspace, segment_id: str, source: object, select: Select, facts: Facts) -> Facts:
    key = f"exports/{segment_id}"
    last = ws.manifest(key)
    route = [facts["destination"], facts["format"]]
    moved = last is not None and route != [last.facts["destination"], last.facts["format"]]
    if last:
        _send(ws, last, facts)
    inputs = {"stage": 1, "source": source, "route": route, "suppressed": suppression.digest(ws)}
    inputs["min_size"] = ws.settings.audiences.min_size
    delivery = ws.commit(key, inputs, _write_changes, ws, select, last, moved, facts)
    _send(ws, delivery, facts)
    return delivery.facts


def _write_changes(
    folder: Path, ws: Workspace, select: Select, last: Manifest | None, moved: bool, facts: Facts
) -> Facts:
    least = ws.settings.audiences.min_size
    with database.connect(ws) as con:
        sent = con.sql("SELECT '' AS user_id WHERE false")
        (_changes(ws, con, last).filter("change != 'remove'") if last else sent).create_view("sent")
        select(con).to_table("members")
        database.write_parquet(con, folder / _CHANGES, "audiences/changes", min_size=least, resend=moved)
        counts = dict(con.read_parquet(str(folder / _CHANGES)).aggregate("change, count(*)").fetchall())
    added, removed, kept = (counts.get(change, 0) for change in ("add", "remove", "keep"))
    before = last.facts if last else {"number": 0, "added": 0, "removed": 0}
    news = {"number": before["number"] + 1, "added": added, "removed": removed} if added + removed else {}
    return (
        facts | {key: before[key] for key in ("number", "added", "removed")} | news | {"size": added + kept}
    )


def _changes(ws: Workspace, con: database.Connection, delivery: Manifest) -> duckdb.DuckDBPyRelation:
    return con.read_parquet(ws.url(delivery, _CHANGES), hive_partitioning=False)


def _send(ws: Workspace, delivery: Manifest, route: Facts) -> None:
    if _is_sent(ws, delivery):
        return
    segment_id, number = delivery.key.removeprefix("exports/"), delivery.facts["number"]
    place, kind = files.outside(ws, route["destination"]), route["format"]
    parts = {f"{number:06d}-remove": "change = 'remove'", f"{number:06d}-add": "change = 'add'"}
    with database.connect(ws) as con:
        for name, condition in (parts | {"members": "change != 'remove'"}).items():
            segment = duckdb.ConstantExpression(segment_id).alias("segment_id")
            rows = _changes(ws, con, delivery).filter(condition).select("user_id", segment)
            place.write(f"{segment_id}/{name}.{kind}", files.encode(rows.to_arrow_table(), kind))
    for other in set(files.FORMATS) - {kind}:
        with suppress(FileNotFoundError):
            place.fs.rm_file(f"{place.root}/{segment_id}/members.{other}")
    ws.write_json(f"{delivery.key}.sent", number)
    counts = (delivery.facts[key] for key in ("size", "added", "removed"))
    log.info("Exported %s, delivery %d: %d users, %d added, %d removed", segment_id, number, *counts)
