"""Export the saved audiences to their destinations, and take erased users out of what was exported."""

import logging
from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import duckdb
import pyarrow as pa

from interest_tasks.audiences.artifacts import Delivery, Route
from interest_tasks.audiences.define import choices, definitions, rules, saved
from interest_tasks.audiences.define.saved import Saved
from interest_tasks.audiences.experiments import sides
from interest_tasks.audiences.export import deliveries, members, routes, slots, status
from interest_tasks.audiences.export.courier import Courier, Failures, combined, visit
from interest_tasks.audiences.export.slots import Slot
from interest_tasks.audiences.rankings import publication
from interest_tasks.errors import UserError
from interest_tasks.settings.audiences import FILES
from interest_tasks.storage import database, suppression
from interest_tasks.storage.workspace import Workspace

log = logging.getLogger(__name__)

_NO_ONE = pa.array([], pa.string())


def export_saved(ws: Workspace, only: Iterable[str] = ()) -> dict[str, int]:
    """Bring every destination up to date, or `only` those named, and return how many users each audience has live.

    Where its destinations differ, that is the most that any holds. An audience that cannot be resolved keeps its
    last export, and one with a refused word is withdrawn. Those, and whatever could not be written, are reported
    after all else has gone out. With no destination set, a live segment goes where it last went.
    """
    known, only = ws.settings.audiences.every_destination, set(choices.parse(only))
    if unknown := sorted(only - known.keys()):
        raise choices.unknown(ws.settings.audiences, unknown[0])
    sizes: dict[str, int] = {}
    delivered: dict[str, sides.Delivered] = {}
    with visit(ws) as courier:
        audiences, live = saved.audiences(ws), courier.live()
        reachable = {*live, *(slot for slot in courier.recorded if slots.is_configured(ws, slot))}
        # Every destination is opened before anything is sent, since one may hold a lost suppression.
        reachable.update(courier.found(only or known))
        claims = _claims(courier, audiences)
        # Unclaimed slots are emptied first, since a new path may lead to the same place as an old one.
        for slot in sorted(reachable - claims.keys(), key=str):
            if not only or slot.destination in only:
                with courier.noting(slot):
                    courier.advance(slot, routes.for_export(ws, slot, courier.last(slot)), "nobody", _nobody)
                    status.record(ws, slot)
        for audience in audiences:
            own = [slot for slot, by in claims.items() if by is audience and (known or slot in live)]
            for name in choices.made(ws.settings.audiences, audience).keys() - {s.destination for s in own}:
                setting = "export_to" if name == FILES else f"destinations.{name}"
                if name not in known:
                    log.warning("Not exported, because audiences.%s is not set: %s", setting, audience.name)
            for slot in (slot for slot in own if not only or slot.destination in only):
                with courier.noting(slot):
                    size, delivered[audience.segment_id] = _export(courier, audience, slot)
                    sizes[audience.segment_id] = max(size, sizes.get(audience.segment_id, 0))
        held = (slot for slot, last in slots.recorded(ws).items() if deliveries.live_size(ws, last))
        sides.record(ws, list(delivered.values()), {slot.audience for slot in held if slot.audience})
    if courier.failures:
        raise combined(courier.failures)
    return sizes


def withdraw(ws: Workspace, user_ids: pa.Array) -> tuple[int, Failures]:
    """Send a last removal for these users and all who are suppressed.

    Returns how many removals went out, and what went wrong for each slot whose did not.
    """
    removed = 0
    with visit(ws) as courier:
        for slot in sorted(
            {*courier.live(), *courier.found(ws.settings.audiences.every_destination)}, key=str
        ):
            last = courier.last(slot)
            with courier.noting(slot):
                number = last.number if last else 0
                for route in routes.for_removals(ws, slot, last):
                    sent = _withdraw(
                        courier, replace(slot, audience=last.audience if last else None), route, user_ids
                    )
                    removed += sent.removed if sent.number > number else 0
                    number = sent.number
    return removed, courier.failures


def abandon(ws: Workspace, name: str) -> int:
    """Give up on a destination that is out of the settings and cannot be emptied. Returns how many segments it had."""
    with visit(ws) as courier:
        left = [s for s in courier.recorded if s.destination == name and not slots.is_configured(ws, s)]
        if not left:
            raise UserError(f"Nothing was sent to a “{name}” that has since been taken out of the settings.")
        for slot in left:
            ws.remove(slot.artifact.key)
            ws.delete(f"{slot.artifact.key}.sent", f"{slot.artifact.key}.attempt")
    return len(left)


def _claims(courier: Courier, audiences: list[Saved]) -> dict[Slot, Saved]:
    """Saving refuses a slot that is taken, but a change to the settings can still send two audiences to one."""
    claims: dict[Slot, Saved] = {}
    for audience in audiences:
        for slot in slots.claimed(courier.ws, audience):
            if (first := claims.setdefault(slot, audience)) is not audience:
                courier.failures[audience.name] = choices.taken(slot.destination, slot.segment_id, first.name)
    return claims


def _export(courier: Courier, audience: Saved, slot: Slot) -> tuple[int, sides.Delivered]:
    """Send an audience to one of its slots. Returns how many users that now holds, and what they were."""
    ws, published = courier.ws, publication.load(courier.ws)
    route = routes.for_export(ws, slot, courier.last(slot))
    try:
        definition = definitions.define(published, audience)
    except rules.Refused as error:
        courier.advance(slot, route, "nobody", _nobody)
        raise UserError(f"{error} The segment is withdrawn until the audience is changed.") from None
    except UserError:
        _withdraw(courier, slot, route, _NO_ONE)
        raise
    select = partial(members.as_sent, published, definition, audience, slot.ids)
    source = status.source(published, definition, audience.control_share, slot)
    if not (size := courier.advance(slot, route, source, select).size):
        log.warning("%s is not exported: it has fewer than %d users", slot, ws.settings.audiences.min_size)
    status.record(ws, slot, source)
    return size, sides.Delivered(published, audience, definition)


def _withdraw(courier: Courier, slot: Slot, route: Route, user_ids: pa.Array) -> Delivery:
    def others(con: database.Connection) -> duckdb.DuckDBPyRelation:
        suppression.attach(courier.ws, con)
        con.register("leaving", pa.table({"user_id": user_ids}))
        return database.query(con, "audiences/export/remaining")

    last = courier.ws.manifest(slot.artifact)
    return courier.advance(slot, route, ["withdraw", last and last.folder], others)


def _nobody(con: database.Connection) -> duckdb.DuckDBPyRelation:
    return con.table("sent").limit(0)
