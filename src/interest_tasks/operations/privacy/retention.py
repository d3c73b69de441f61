"""Retention: the workspace keeps the log's last `privacy.retention_days` days."""

import logging
from collections.abc import Callable
from datetime import date
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from interest_tasks.audiences.experiments import sides
from interest_tasks.ingest.artifacts import DAY, by_day
from interest_tasks.ingest.files import expiry, file_versions
from interest_tasks.operations.privacy import erasure, linked, scrub
from interest_tasks.sessions.snapshot import Log
from interest_tasks.storage import database, lock, scratch
from interest_tasks.storage.workspace import Workspace

log = logging.getLogger(__name__)

_IDS = ("user_id", "key", "person_id")


class Expired(NamedTuple):
    days: int
    users: int
    """Those with no later row."""


def expire(ws: Workspace) -> Expired:
    """Delete the days that are past retention.

    What goes is worked out from the days that stay, so it does not matter what an earlier run, whole or
    killed, has already deleted.
    """
    scratch.sweep()
    erasure.catch_up(ws)
    today = file_versions.today(by_day(ws, DAY), with_events=True)
    first = today and expiry.first_kept_day(ws, today)
    if not first:
        return Expired(0, 0)
    sides.expire(ws, first)
    _remove_repeated_orders(ws, first)
    staying = _users_since(ws, first)
    found = scrub.find(ws, _expired_rows(first, lambda users: pc.invert(scrub.one_of(users, staying))))
    gone = erasure.users_in(found)
    if found:
        # Asked again, so that a user whom ingest has brought in meanwhile is not taken for one who left.
        gone = gone.filter(pc.invert(scrub.one_of(gone, _users_since(ws, first))))
    days = expiry.remove_before(ws, first)
    if found:
        expired = _expired_rows(first, lambda users: scrub.one_of(users, gone))
        linked.read_again_with_new_days(ws, first, expired)
        erasure.remove(ws, gone, expired)
        linked.settle(ws)
    log.info("Expired %d day(s) before %s, and %d id(s) with no later row", len(days), first, len(gone))
    return Expired(len(days), len(gone))


def _remove_repeated_orders(ws: Workspace, first: date) -> None:
    """An order that was sent again goes with its first sending, or it would then count as a new one."""
    kept = Log.read(ws, every_day=True).between(first, None)
    if not kept.earlier_events:
        return
    with database.connect(ws) as con:
        repeats = con.sql(kept.select_repeats()).to_arrow_table()
    names = repeats.column_names

    def matches(batch: pa.RecordBatch) -> pa.Array:
        places = np.arange(len(batch))
        if not {*names, "event"} <= set(batch.column_names):
            return pa.array(places < 0)
        lines = pa.table(batch).select(names).cast(repeats.schema).append_column("place", pa.array(places))
        found = pc.is_in(pa.array(places), lines.join(repeats, names, join_type="left semi")["place"])
        return pc.and_(found, pc.equal(batch["event"], "purchase"))

    if repeats:
        with lock.held(ws, "erasure"):
            scrub.remove(ws, scrub.Rule((*names, "event"), matches))


def _expired_rows(first: date, has_left: Callable[[pa.Array], pa.Array]) -> scrub.Rule:
    """A row with a time, such as a search in a theme, goes by that time. Any other goes with its user."""
    of_someone_who_left = linked.any_of(_IDS, has_left)

    def matches(batch: pa.RecordBatch) -> pa.Array:
        for name in ("ts", "day"):
            if name in batch.column_names and pa.types.is_temporal(batch[name].type):
                return pc.less(batch[name].cast(pa.date32()), first)
        return of_someone_who_left(batch)

    return scrub.Rule((*_IDS, "ts", "day"), matches, leaves=partial(linked.stand_ins, has_left))


def _users_since(ws: Workspace, first: date) -> pa.Array:
    kept = (manifest for day, manifest in by_day(ws, DAY).items() if day >= first)
    return linked.staying(ws, [f"{ws.location}/{path}" for manifest in kept for path in manifest.paths])
