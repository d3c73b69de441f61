"""Mark the sessions that a robot made, and the users whose events are a robot's."""

import logging
from collections import defaultdict
from collections.abc import Collection, Mapping
from datetime import date
from functools import partial
from pathlib import Path

from interest_tasks.ingest import workers
from interest_tasks.ingest.artifacts import DAY, by_day
from interest_tasks.sessions.artifacts import ROBOTS, SESSIONS, RobotFacts, robots_inputs
from interest_tasks.sessions.daily_files import each_day
from interest_tasks.settings.sessions import Robots
from interest_tasks.storage.artifacts import Manifest, Wanted
from interest_tasks.storage.database import Connection, create_table, query, write_table
from interest_tasks.storage.scans import pick, scan_days, view_select
from interest_tasks.storage.workspace import Workspace

log = logging.getLogger(__name__)

RULES = [
    "burst",
    "two_locations",
    "double_click",
    "reused_search_id",
    "all_day",
    "too_many",
    "clockwork",
    "probe",
]
"""A session that breaks several rules is stored with the first of them."""
_OF_PACE = {"all_day", "daily_queries", "clockwork", "probes"}
_JUDGED_BY = ("user_id", "ts", "query", "search_id", "location", "session_id", "open_on", "all_day")
_NO_EVENTS = {"by_robots": 0, "users": 0, "searchers": 0}
"""Of a day whose events have all been erased."""


def filter_bots(ws: Workspace, days: Collection[date]) -> None:
    """Store each robot session's id and rule. A day with no sessions is skipped."""
    sessions, stored = by_day(ws, SESSIONS, days), by_day(ws, DAY, days)

    def commit(shared: Workspace, batch: list[date]) -> None:
        wanted = {day: Wanted(ROBOTS.at(day), robots_inputs(ws, sessions[day], stored[day])) for day in batch}
        shared.commit_each(wanted, partial(_write, shared, sessions, stored))

    ready = sessions.keys() & stored.keys()
    rows = {day: sum(facts.rows for facts in stored[day].facts.values()) for day in ready}
    workers.each(ws, commit, workers.batches(ws, rows))


def _write(
    ws: Workspace,
    sessions: Mapping[date, Manifest],
    stored: Mapping[date, Manifest],
    folders: dict[date, Path],
) -> dict[date, RobotFacts]:
    def urls(name: str, commits: Mapping[date, Manifest] = sessions) -> dict[date, str]:
        file = f"{name}.parquet"
        return {day: ws.url(commits[day], file) for day in folders if file in commits[day].files}

    counts: dict[date, dict] = defaultdict(dict)
    with workers.database(ws, macros=False) as con:
        view_select(con, "stored_searches", scan_days(urls("searches"), _JUDGED_BY))
        _attach_clicks(con, urls("clicks"), urls("impressions"))
        _apply_rules(con, ws.settings.robots)
        _store(con, "robots", folders)
        for row in _rows(con, "summary", days=list(folders)):
            counts[row["day"]][row["state"]] = row
        if events := urls("events", stored):
            _mark_events(con, events, ws.settings.robots)
            _store(con, "event_robots", folders)
            found = {row["day"]: row for row in _rows(con, "event_counts")}
            for day in events:
                counts[day]["events"] = found.get(day, _NO_EVENTS)
    facts = {day: RobotFacts.model_validate(counts[day]) for day in folders}
    for day, closed in ((day, one.closed) for day, one in facts.items()):
        log.info("%s: %s sessions, %s by robots", day, f"{closed.sessions:,}", f"{closed.robot_sessions:,}")
    return facts


def _attach_clicks(con: Connection, clicks: dict[date, str], impressions: dict[date, str]) -> None:
    """On a day with no source of clicks, they are the clicked impressions."""
    columns = ("session_id", "open_on", "ad_id", "ts")
    shown = scan_days(
        {day: url for day, url in impressions.items() if day not in clicks}, (*columns, "clicked")
    )
    clicked = pick((*columns, "day"), f"FROM ({shown}) WHERE clicked")
    con.execute(f"CREATE OR REPLACE TEMP TABLE clicks AS {scan_days(clicks, columns)} UNION ALL {clicked}")


def _apply_rules(con: Connection, settings: Robots) -> None:
    """Fill the table `robots`, and those that lead to it."""
    create_table(con, "searches", "sessions/filter_bots/searches")
    _clock_ticks(con, "search_ticks", "searches")
    _clock_ticks(con, "click_ticks", "clicks")
    steps: dict[str, dict] = {
        "day_sessions": {"burst_seconds": settings.burst_seconds},
        "paper_rules": settings.model_dump(exclude={*_OF_PACE, "daily_views"}),
        "visitors": {},
        "paces": {},
        "pace_rules": settings.model_dump(include=_OF_PACE),
        "robots": {"rules": RULES},
    }
    for table, params in steps.items():
        create_table(con, table, f"sessions/filter_bots/{table}", **params)


def _mark_events(con: Connection, urls: dict[date, str], settings: Robots) -> None:
    """Fill the table `event_robots`. No search session's verdict depends on this."""
    rows = scan_days(urls, ("user_id", "ts", "event", "item_id"))
    view_select(con, "events", f"SELECT *, hash(day, user_id) AS visitor FROM ({rows})")
    _clock_ticks(con, "event_ticks", "events")
    rules = settings.model_dump(include={"daily_views", "all_day", "clockwork"})
    create_table(
        con, "event_robots", "sessions/filter_bots/event_robots", **rules, burst=settings.burst_searches > 0
    )


def _store(con: Connection, table: str, folders: dict[date, Path]) -> None:
    for path, rows in each_day(con.table(table).to_arrow_table(), table, folders):
        if rows:
            write_table(path, rows)


def _rows(con: Connection, name: str, **params: object) -> list[dict]:
    found = query(con, f"sessions/filter_bots/{name}", **params)
    return [dict(zip(found.columns, row, strict=True)) for row in found.fetchall()]


def _clock_ticks(con: Connection, table: str, source: str) -> None:
    view_select(con, "stamped", f"FROM {source}")
    create_table(con, table, "sessions/filter_bots/clock_tick")
