"""Sessionize a day: give each search its session and each ad event its search, and set keystrokes apart."""

import math
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from datetime import date
from pathlib import Path
from typing import TypedDict

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from interest_tasks.ingest import workers
from interest_tasks.ingest.artifacts import DAY, StoredDay
from interest_tasks.ingest.sources import AD_LOGS, KINDS, SESSION_LOGS
from interest_tasks.sessions.artifacts import COLUMNS, SESSIONS, SessionFacts, days_read, sessions_inputs
from interest_tasks.sessions.snapshot import BUCKETS, shard_filter
from interest_tasks.storage.artifacts import Manifest
from interest_tasks.storage.database import ROW_GROUP, Connection, create_table, parquet_writer, query
from interest_tasks.storage.scans import scan, view_select
from interest_tasks.storage.workspace import Workspace

# A day with more rows than these allow is sessionized one shard of its users at a time.
MOST_ROWS = 5_000_000
BYTES_A_ROW = 1000


class _When(TypedDict):
    """The parameters that most of the queries take."""

    day: date
    gap: int


def sessionize(ws: Workspace, day: date) -> Manifest[SessionFacts] | None:
    """Store the sessions that close on `day`, and apart from them those still open at its end.

    Reads the two days before, and never a later one. Returns None for a day with no rows.
    """
    days = {one: manifest for one in days_read(day) if (manifest := ws.manifest(DAY.at(one)))}
    if day not in days:
        return None
    return ws.commit(SESSIONS.at(day), sessions_inputs(ws, day, days), _write, ws, day, days)


def _write(folder: Path, ws: Workspace, day: date, days: Mapping[date, StoredDay]) -> SessionFacts:
    settings = ws.settings.sessions
    when = _When(day=day, gap=settings.gap_minutes)
    urls = {
        name: [ws.url(manifest, f"{name}.parquet") for manifest in days.values() if name in manifest.facts]
        for name in SESSION_LOGS
    }
    rows = sum(facts.rows for name, facts in days[day].facts.items() if name in SESSION_LOGS)
    shards = math.ceil(rows / min(ws.settings.task_memory // BYTES_A_ROW, MOST_ROWS))
    with workers.database(ws) as con:
        for name in SESSION_LOGS:
            view_select(con, name, scan(urls[name], KINDS[name].fields))
        create_table(con, "users", "sessions/sessionize/users", **when)
        ads = _ad_events(con, [name for name in AD_LOGS if urls[name]])
        _write_shards(folder, con, ads, when, min(max(shards, 1), BUCKETS), settings.fold_keystrokes)
        compared = ads and "searches" in days[day].facts
        shared = query(con, "sessions/sessionize/shared_users").fetchall() if compared else []
    searches = [found.digest for manifest in days.values() if (found := manifest.facts.get("searches"))]
    return SessionFacts(
        searches_from=sessions_inputs(ws, day, days) | {"days": list(filter(None, searches))},
        shared_users={name: (users, searchers) for name, users, searchers in shared},
    )


def _ad_events(con: Connection, sources: list[str]) -> dict[str, str]:
    """A SELECT for each of these ad sources. Impressions say when they were clicked."""
    selects = {
        "impressions": "SELECT *, CASE WHEN clicked THEN ts END AS clicked_at FROM impressions",
        "clicks": "FROM clicks",
    }
    if selects.keys() <= set(sources):
        create_table(con, "folded", "sessions/sessionize/fold_clicks")
        selects["impressions"] = "FROM folded"
    return {name: selects[name] for name in sources}


def _write_shards(
    folder: Path, con: Connection, ads: dict[str, str], when: _When, shards: int, fold: bool
) -> None:
    with ExitStack() as stack:
        files = {}
        for shard in range(shards):
            for name, placed in _place(con, ads, when, shard_filter(shard, shards), fold):
                rows = placed.select(COLUMNS[name])
                if name not in files:
                    files[name] = stack.enter_context(parquet_writer(folder / f"{name}.parquet", rows.schema))
                files[name].write_table(rows, ROW_GROUP)


def _place(
    con: Connection, ads: dict[str, str], when: _When, buckets: tuple[int, int], fold: bool
) -> Iterator[tuple[str, pa.Table]]:
    """Each source's stored rows. The queries work on row numbers, as sorting and joining text is slow."""
    searches = _recent(con, "FROM searches", when, buckets)
    con.register("recent_searches", searches)
    if searches["search_id"].null_count:
        searches = _with(searches, query(con, "sessions/sessionize/search_ids").to_arrow_table())
    create_table(con, "runs", "sessions/sessionize/runs", gap=when["gap"])
    create_table(con, "session_spans", "sessions/sessionize/session_spans", **when)
    create_table(con, "keystrokes", "sessions/sessionize/keystrokes", fold=fold)
    create_table(con, "placed", "sessions/sessionize/placed")
    places = query(con, "sessions/sessionize/stored_searches").to_arrow_table()
    yield "searches", _stored(searches, places.filter(pc.invert(places["is_keystroke"])))
    if keystrokes := places.filter(places["is_keystroke"]):
        yield "keystrokes", _stored(searches, keystrokes)

    if ads:
        con.register("search_ids", searches)
        create_table(con, "claims", "sessions/sessionize/claims", gap=when["gap"])
    for name, select in ads.items():
        events = _recent(con, select, when, buckets)
        con.register("recent_ad_events", events)
        events = _stored(events, query(con, "sessions/sessionize/place_ad_events", **when).to_arrow_table())
        search_id = pc.coalesce(events["near_id"], events["search_id"])
        yield name, _with(events, pa.table({"search_id": search_id}))
    for view in ("recent_searches", "search_ids", "recent_ad_events"):
        con.unregister(view)


def _recent(con: Connection, select: str, when: _When, buckets: tuple[int, int]) -> pa.Table:
    view_select(con, "events", select)
    rows = query(
        con, "sessions/sessionize/recent", **when, first=buckets[0], last=buckets[1]
    ).to_arrow_table()
    return rows.append_column("number", [np.arange(len(rows), dtype=np.int32)])


def _stored(rows: pa.Table, places: pa.Table) -> pa.Table:
    """The rows that `places` lists, with its columns, sorted by bucket so that a shard can skip other users."""
    places = places.take(np.argsort(rows["bucket"].to_numpy()[places["number"].to_numpy()], kind="stable"))
    return _with(rows.take(places["number"]), places)


def _with(rows: pa.Table, columns: pa.Table) -> pa.Table:
    """The rows with these columns added or replaced."""
    return pa.table({name: table[name] for table in (rows, columns) for name in table.column_names})
