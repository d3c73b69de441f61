"""Give an ad event that has no user or time those of the search that it names.

This is done as its file is read, so every stored row has a user and a time, by which erasure and retention
find it. The file notes which days' searches it depends on, and is read again when those change.
"""

from collections.abc import Callable, Iterable
from datetime import date, timedelta

import pyarrow as pa

from interest_tasks.ingest import file_versions, inputs, pieces
from interest_tasks.ingest.discovery import SourceFile
from interest_tasks.ingest.fields import rejects
from interest_tasks.storage import database
from interest_tasks.storage.database import Connection
from interest_tasks.storage.scans import view_select
from interest_tasks.storage.workspace import Facts, Workspace

_DAY = timedelta(days=1)


def place(
    ws: Workspace,
    con: Connection,
    file: SourceFile,
    events: Iterable[pa.RecordBatch],
    keep: Callable[[pa.Table], None],
) -> Facts:
    """Hand `keep` the events in batches, each row filled in or with a `reason`. Return what they depend on."""
    con.register("unplaced_rows", events)
    con.execute("CREATE OR REPLACE TEMP TABLE unplaced AS FROM unplaced_rows")
    has_times, *times = con.execute("SELECT count(ts) = count(*), min(ts), max(ts) FROM unplaced").fetchall()[
        0
    ]
    first, last = (times[0].date() - _DAY, times[1].date()) if has_times else (date.min, date.max)
    stored = file_versions.pieces_by_day(ws)
    searches = [piece for day in stored if first <= day <= last for piece in stored[day].get("searches", ())]
    view_select(con, "known_searches", pieces.select(searches, ("search_id", "user_id", "ts")))
    database.create_table(
        con,
        "filled",
        "sources/named_searches",
        unknown=rejects.UNKNOWN_SEARCH,
        several=rejects.SHARED_SEARCH_ID,
    )
    for batch in con.table("filled").to_arrow_reader(database.ROW_GROUP):
        keep(pa.table(batch))
    timed, timeless, *times = con.execute(
        "SELECT count(ts), count(*) - count(ts), min(ts), max(ts) FROM filled"
    ).fetchall()[0]
    con.execute("DROP TABLE unplaced; DROP TABLE filled")
    # A missing search may be of any day, unless the file is one day's and has found most of its searches.
    if not has_times and (not timeless or (file.named_day and timed > timeless)):
        first, last = times[0].date() - _DAY, times[1].date() + _DAY
    return inputs.of_named_searches(stored, str(first), str(last))
