"""Retention: the workspace keeps the log's last `privacy.retention_days` days."""

import logging
from datetime import UTC, date, datetime, timedelta
from typing import TYPE_CHECKING

from interest_tasks.ingest import file_versions
from interest_tasks.storage.workspace import Workspace

if TYPE_CHECKING:
    import pyarrow as pa

log = logging.getLogger(__name__)


def first_kept_day(ws: Workspace, today: date) -> date | None:
    """The oldest day to keep when the log ends on `today`, or None to keep them all."""
    days = ws.settings.privacy.retention_days
    if days is None:
        return None
    # One row dated in the future must not expire the whole log.
    return min(today, datetime.now(UTC).date()) - timedelta(days - 1)


def expire(ws: Workspace) -> dict[str, int]:
    """Delete the days that are past retention, and count the `days` and the `users` with no later row."""
    stored = file_versions.by_day(ws, "days")
    today = file_versions.today(stored)
    first = today and first_kept_day(ws, today)
    if not first:
        return {"days": 0, "users": 0}
    # The days go last: they say who has left, so a run that is killed can be finished.
    users = _scrub_before(ws, first) if min(stored) < first else 0
    days = file_versions.remove_before(ws, first)
    log.info("Expired %d day(s) before %s, and %d user(s) with no later row", len(days), first, users)
    return {"days": len(days), "users": users}


def _scrub_before(ws: Workspace, first: date) -> int:
    """Later tables hold old rows too: sessions over midnight, themes, and profiles of those who left."""
    import pyarrow as pa
    import pyarrow.compute as pc

    from interest_tasks.operations.privacy import scrub
    from interest_tasks.storage import lock

    gone = _users_last_seen_before(ws, first)

    def expired(batch: pa.RecordBatch) -> pa.Array:
        for name in ("ts", "day"):
            if name in batch.column_names and pa.types.is_temporal(batch[name].type):
                return pc.less(batch[name].cast(pa.date32()), first)
        return pc.is_in(batch["user_id"], gone)

    # What was exported stays on record until the next export has sent its removals.
    with lock.held(ws, "erasure"):
        scrub.remove(ws, scrub.Rule(("user_id", "ts", "day"), expired, spared=("files", "days", "exports")))
    return len(gone)


def _users_last_seen_before(ws: Workspace, first: date) -> "pa.Array":
    from interest_tasks.ingest.schema import scan, view_select
    from interest_tasks.storage import database

    urls = [ws.url(day, name) for day in file_versions.by_day(ws, "days").values() for name in day.files]
    with database.connect(ws) as con:
        view_select(con, "events", scan(urls, ["user_id", "ts"]))
        return database.query(con, "privacy/gone_users", first=first).to_arrow_table()[0].combine_chunks()
