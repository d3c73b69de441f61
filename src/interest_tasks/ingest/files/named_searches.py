"""Give an ad event that has no user or time those of the search that it names.

This is done as its file is read, so every stored row has a user and a time, by which erasure and retention
find it. The file notes which days' searches it depends on, and is read again when those change.
"""

from collections.abc import Callable, Iterable
from datetime import date, timedelta

import pyarrow as pa

from interest_tasks.ingest import inputs
from interest_tasks.ingest.artifacts import NamedSearches
from interest_tasks.ingest.discovery import SourceFile
from interest_tasks.ingest.fields import rejects
from interest_tasks.ingest.files import file_versions, pieces
from interest_tasks.storage import database
from interest_tasks.storage.database import Connection
from interest_tasks.storage.scans import view_select
from interest_tasks.storage.workspace import Workspace

_DAY = timedelta(days=1)


def place(
    ws: Workspace,
    con: Connection,
    file: SourceFile,
    events: Iterable[pa.RecordBatch],
    keep: Callable[[pa.Table], None],
) -> NamedSearches:
    """Hand `keep` the events in batches, each row filled in or with a `reason`. Return what they depend on."""
    database.copy_rows(con, "unplaced", events)
    _, timeless, times = _times(con, "unplaced")
    has_times = not timeless
    first, last = (times[0] - _DAY, times[1]) if has_times else (date.min, date.max)
    stored = file_versions.pieces_by_day(ws)
    searches = [piece for day in stored if first <= day <= last for piece in stored[day].get("searches", ())]
    view_select(con, "known_searches", pieces.select(ws, searches, ("search_id", "user_id", "ts")))
    reasons = {"unknown": rejects.UNKNOWN_SEARCH, "several": rejects.SHARED_SEARCH_ID}
    database.create_table(con, "filled", "ingest/named_searches", **reasons)
    for batch in con.table("filled").to_arrow_reader(database.ROW_GROUP):
        keep(pa.table(batch))
    timed, timeless, times = _times(con, "filled")
    con.execute("DROP TABLE unplaced; DROP TABLE filled")
    # A missing search may be of any day, unless the file is one day's and has found most of its searches.
    if not has_times and (not timeless or (file.named_day and timed > timeless)):
        first, last = times[0] - _DAY, times[1] + _DAY
    return inputs.of_named_searches(stored, str(first), str(last))


def _times(con: Connection, table: str) -> tuple[int, int, list[date]]:
    """How many rows have a time and how many have none, and their first and last day."""
    counted = con.table(table).aggregate("count(ts), count(*) - count(ts), min(ts)::DATE, max(ts)::DATE")
    timed, timeless, *days = counted.fetchall()[0]
    return timed, timeless, days
