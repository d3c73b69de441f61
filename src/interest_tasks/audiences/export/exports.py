"""Export the saved audiences, and take erased users out of what was exported.

Each segment goes out on its own, so one that cannot be written holds up no other.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import duckdb
import pyarrow as pa

from interest_tasks.audiences.artifacts import DELIVERY, Delivery, Route
from interest_tasks.audiences.define import definitions, rules, saved
from interest_tasks.audiences.experiments import sides
from interest_tasks.audiences.export import (
    deliveries,
    files,
    members,
    routes,
    segment_folder,
    status,
    suppression_copy,
)
from interest_tasks.audiences.rankings import publication
from interest_tasks.errors import UserError
from interest_tasks.storage import database, lock, suppression
from interest_tasks.storage.workspace import Workspace

log = logging.getLogger(__name__)

_NO_ONE = pa.array([], pa.string())


def export_saved(ws: Workspace) -> dict[str, int]:
    """Bring every segment at the destination up to date, and return how many users each now holds.

    An audience that cannot be resolved keeps its last export, and one with a refused word is withdrawn.
    Those, and a segment that cannot be written, are reported after the others have gone out.
    With no destination set, a live segment goes where it last went.
    """
    sizes: dict[str, int] = {}
    failures: dict[str, Exception] = {}
    try:
        planned = _routes(ws, failures)
        if not planned and not failures:
            return {}
        with lock.held(ws, "exports"):
            delivered: list[sides.Delivered] = []
            for route, only in planned:
                sizes |= _export(ws, route, only, failures, delivered)
            live = {name for name in deliveries.latest(ws) if deliveries.live_size(ws, name)}
            sides.record(ws, delivered, live)
    except Exception as error:  # The destination as a whole cannot be used.
        for segment_id in {*(one.segment_id for one in saved.audiences(ws)), *deliveries.latest(ws)}:
            status.record(ws, segment_id, error=error)
        raise
    for segment_id in (name for name, size in sizes.items() if not size):
        log.warning(
            "%s is not exported: it has fewer than %d users", segment_id, ws.settings.audiences.min_size
        )
    if failures:
        raise combined(failures)
    return sizes


def _routes(ws: Workspace, failures: dict[str, Exception]) -> list[tuple[Route, str | None]]:
    """The configured route, which is for every segment, or else each live segment's last one, with its id."""
    if ws.settings.audiences.export_to:
        return [(routes.configured(ws), None)]
    live = {name: last.facts for name, last in deliveries.latest(ws).items() if deliveries.is_live(ws, last)}
    if unsent := [one.segment_id for one in saved.audiences(ws) if one.segment_id not in live]:
        log.warning("Not exported, because audiences.export_to is not set: %s", ", ".join(unsent))
    found: list[tuple[Route, str | None]] = []
    for segment_id, last in live.items():
        with _attempt(ws, failures, segment_id):
            found.append((routes.last_used(ws, segment_id, last), segment_id))
    return found


def _export(
    ws: Workspace,
    route: Route,
    only: str | None,
    failures: dict[str, Exception],
    delivered: list[sides.Delivered],
) -> dict[str, int]:
    """Send every segment by this route, or only one. Hold the `exports` lock."""
    place, sizes = files.destination(ws, route.export_to), {}
    suppression_copy.recover(ws, place)
    audiences = {one.segment_id: one for one in saved.audiences(ws) if only in (None, one.segment_id)}
    exported = {only} if only else {*deliveries.latest(ws), *segment_folder.sent_from(ws, place)}
    for segment_id in sorted(exported - audiences.keys()):
        with _attempt(ws, failures, segment_id):
            deliveries.advance(ws, segment_id, "deleted", _nobody, route)
            status.record(ws, segment_id)
    for segment_id, audience in audiences.items():
        published = publication.load(ws)
        with _attempt(ws, failures, segment_id):
            try:
                definition = definitions.define(published, audience)
            except rules.Refused as error:
                deliveries.advance(ws, segment_id, "refused", _nobody, route)
                raise UserError(f"{error} The segment is withdrawn until the audience is changed.") from None
            except UserError:
                _withdraw(ws, segment_id, _NO_ONE, route)
                raise
            select = partial(members.select, published, definition, segment_id, audience.control_share)
            source = status.source(published, definition, audience.control_share)
            sizes[segment_id] = deliveries.advance(ws, segment_id, source, select, route).size
            status.record(ws, segment_id, source)
            delivered.append(sides.Delivered(published, audience, definition))
    if any(sizes.values()):
        suppression_copy.update(ws, place)
    return sizes


def withdraw(ws: Workspace, user_ids: pa.Array) -> tuple[int, dict[str, Exception]]:
    """Send a last removal for these users and all who are suppressed.

    Returns how many removals went out, and what went wrong for each segment whose did not.
    """
    removed = 0
    failures: dict[str, Exception] = {}
    with lock.held(ws, "exports"):
        recorded = deliveries.latest(ws)
        segments = {name for name, last in recorded.items() if deliveries.is_live(ws, last)}
        if ws.settings.audiences.export_to:
            with _noting(failures, "the destination"):
                segments.update(segment_folder.sent_from(ws, files.destination(ws)))
        for segment_id in sorted(segments):
            before = recorded[segment_id].facts if segment_id in recorded else None
            with _attempt(ws, failures, segment_id):
                number = before.number if before else 0
                for route in routes.for_removals(ws, segment_id, before):
                    place = files.destination(ws, route.export_to)
                    suppression_copy.recover(ws, place)
                    sent = _withdraw(ws, segment_id, user_ids, route)
                    removed += sent.removed if sent.number > number else 0
                    if number := sent.number:
                        suppression_copy.update(ws, place)
    return removed, failures


def combined(failures: dict[str, Exception]) -> Exception:
    """One error for them all. It is an OSError, which Airflow retries, if trying again might help."""
    kind = OSError if any(isinstance(error, OSError) for error in failures.values()) else UserError
    reasons = "\n".join(f"{segment_id}: {error}" for segment_id, error in failures.items())
    return kind(f"{len(failures)} saved audience(s) could not be exported.\n{reasons}")


@contextmanager
def _noting(failures: dict[str, Exception], segment_id: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Each store's library has errors of its own.
        failures[segment_id] = error if isinstance(error, UserError) else OSError(str(error) or repr(error))
        log.debug("%s was not exported", segment_id, exc_info=True)


@contextmanager
def _attempt(ws: Workspace, failures: dict[str, Exception], segment_id: str) -> Iterator[None]:
    """Note a segment's failure for this run, and store its reason for the page."""
    with _noting(failures, segment_id):
        yield
    if segment_id in failures:
        status.record(ws, segment_id, error=failures[segment_id])


def _withdraw(ws: Workspace, segment_id: str, user_ids: pa.Array, route: Route) -> Delivery:
    def others(con: database.Connection) -> duckdb.DuckDBPyRelation:
        suppression.attach(ws, con)
        con.register("leaving", pa.table({"user_id": user_ids}))
        return database.query(con, "audiences/export/remaining")

    last = ws.manifest(DELIVERY.at(segment_id))
    return deliveries.advance(ws, segment_id, ["withdraw", last and last.folder], others, route)


def _nobody(con: database.Connection) -> duckdb.DuckDBPyRelation:
    return con.table("sent").limit(0)
