"""Sessionize days: give each search its session and each ad event its search, and set keystrokes apart."""

import math
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack
from datetime import date
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from interest_tasks.ingest import days as stored_days
from interest_tasks.ingest import workers
from interest_tasks.ingest.artifacts import DAY, StoredDay, by_day
from interest_tasks.ingest.sources import AD_LOGS, SESSION_LOGS
from interest_tasks.sessions.artifacts import SESSIONS, SessionFacts, days_read, sessions_inputs
from interest_tasks.sessions.daily_files import each_day
from interest_tasks.sessions.snapshot import BUCKETS, shard_filter
from interest_tasks.settings.sessions import Sessions
from interest_tasks.storage.artifacts import Wanted
from interest_tasks.storage.database import ROW_GROUP, Connection, create_table, parquet_writer, query, sql
from interest_tasks.storage.scans import view_select, with_inputs
from interest_tasks.storage.workspace import Workspace

MOST_ROWS = 5_000_000
"""A day with more, or with more than fit in memory, is sessionized one shard of its users at a time."""

_Days = Mapping[date, StoredDay]


def sessionize(ws: Workspace, days: Collection[date]) -> None:
    """Store the sessions that close on each day, and apart from them those still open at its end.

    A day's depend on the two days before, and never on a later one. A day with no rows is skipped.
    """
    stored = by_day(ws, DAY, {one for day in days for one in days_read(day)})

    def commit(shared: Workspace, batch: list[date]) -> None:
        wanted = {day: Wanted(SESSIONS.at(day), sessions_inputs(ws, day, stored)) for day in batch}
        shared.commit_each(wanted, partial(_write, shared, stored))

    workers.each(ws, commit, workers.batches(ws, {day: _rows(stored[day]) for day in days if day in stored}))


def _write(ws: Workspace, stored: _Days, folders: dict[date, Path]) -> dict[date, SessionFacts]:
    days, read = list(folders), _read(stored, folders)
    sources = {day: {"searches"}.union(*(one.facts for one in _read(stored, [day]))) for day in days}
    logs = [name for name in SESSION_LOGS if any(name in own for own in sources.values())]
    repeats = {name: any(one.facts[name].duplicates for one in read if name in one.facts) for name in logs}
    most = min(ws.settings.task_memory // workers.BYTES_A_ROW, MOST_ROWS)
    shards = min(max(math.ceil(max(_rows(stored[day]) for day in days) / most), 1), BUCKETS)
    with workers.database(ws, macros=False) as con, ExitStack() as stack:
        for name in SESSION_LOGS:
            view_select(con, name, stored_days.select(ws, read, name))
        create_table(
            con, "users", "sessions/sessionize/users", days=days, gap=ws.settings.sessions.gap_minutes
        )
        if "impressions" in logs:
            create_table(con, "first_clicks", "sessions/sessionize/first_clicks", days=days)
        files = {}
        for shard in range(shards):
            for name, placed in _place(con, repeats, ws.settings.sessions, shard_filter(shard, shards)):
                for day, (path, rows) in zip(days, each_day(placed, name, folders), strict=True):
                    if not rows and name not in sources[day]:
                        continue
                    if path not in files:
                        files[path] = stack.enter_context(parquet_writer(path, rows.schema, by_user=True))
                    files[path].write_table(rows, ROW_GROUP)
                    if shard == shards - 1:  # A batch can have more files than a process may have open.
                        files[path].close()
        shared = query(con, "sessions/sessionize/shared_users").fetchall() if logs[1:] else []
    return {day: _facts(ws, stored, day, [row[1:] for row in shared if row[0] == day]) for day in days}


def _read(stored: _Days, days: Collection[date]) -> list[StoredDay]:
    return [stored[one] for one in sorted({one for day in days for one in days_read(day)}) if one in stored]


def _rows(day: StoredDay) -> int:
    return sum(facts.rows for name, facts in day.facts.items() if name in SESSION_LOGS)


def _facts(ws: Workspace, stored: _Days, day: date, shared: list[tuple]) -> SessionFacts:
    searches = [one.facts["searches"].digest for one in _read(stored, [day]) if "searches" in one.facts]
    has_searches = "searches" in stored[day].facts
    return SessionFacts(
        searches_from=sessions_inputs(ws, day, stored) | {"days": searches},
        shared_users={name: (users, searchers) for name, users, searchers in shared if has_searches},
    )


def _place(
    con: Connection, repeats: dict[str, bool], settings: Sessions, buckets: tuple[int, int]
) -> Iterator[tuple[str, pa.Table]]:
    """The stored rows of each source in `repeats`, which says whether it has duplicates.

    The queries work on row numbers, as sorting and joining text is slow.
    """
    gap = settings.gap_minutes
    searches = _recent(con, "searches", repeats["searches"], buckets)
    con.register("recent_searches", searches)
    if searches["search_id"].null_count:
        searches = _with(searches, query(con, "sessions/sessionize/search_ids").to_arrow_table())
    create_table(con, "runs", "sessions/sessionize/runs", gap=gap)
    create_table(con, "session_spans", "sessions/sessionize/session_spans", gap=gap)
    create_table(con, "keystrokes", "sessions/sessionize/keystrokes", fold=settings.fold_keystrokes)
    create_table(con, "placed", "sessions/sessionize/placed")
    places = query(con, "sessions/sessionize/stored_searches").to_arrow_table()
    yield "searches", _stored(searches, places.filter(pc.invert(places["is_keystroke"])))
    if keystrokes := places.filter(places["is_keystroke"]):
        yield "keystrokes", _stored(searches, keystrokes)

    if ads := [name for name in AD_LOGS if name in repeats]:
        con.register("search_ids", searches)
        create_table(con, "claims", "sessions/sessionize/claims", gap=gap)
    for name in ads:
        events = _recent(con, name, repeats[name], buckets)
        con.register("recent_ad_events", events)
        events = _stored(events, query(con, "sessions/sessionize/place_ad_events", gap=gap).to_arrow_table())
        search_id = pc.coalesce(events["near_id"], events["search_id"])
        yield name, _with(events, pa.table({"search_id": search_id}))
    for view in ("recent_searches", "search_ids", "recent_ad_events"):
        con.unregister(view)


def _recent(con: Connection, name: str, repeats: bool, buckets: tuple[int, int]) -> pa.Table:
    view_select(con, "events", f"FROM {name}")
    select = sql("sessions/sessionize/recent")
    if repeats:
        select = with_inputs(sql("ingest/distinct_rows"), delivered=select)
    if name == "impressions":
        select = with_inputs(sql("sessions/sessionize/fold_clicks"), recent=select)
    rows = con.sql(select, params={"first": buckets[0], "last": buckets[1]}).to_arrow_table()
    return rows.append_column("number", [np.arange(len(rows), dtype=np.int32)])


def _stored(rows: pa.Table, places: pa.Table) -> pa.Table:
    """The rows that `places` lists, with its columns and in its order."""
    return _with(rows.take(places["number"]), places)


def _with(rows: pa.Table, columns: pa.Table) -> pa.Table:
    """The rows with these columns added or replaced."""
    return pa.table({name: table[name] for table in (rows, columns) for name in table.column_names})
