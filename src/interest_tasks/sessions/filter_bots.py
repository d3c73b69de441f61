"""Mark the sessions of a day that a robot made, and the users whose events are a robot's."""

import logging
from datetime import date
from pathlib import Path

from interest_tasks.ingest import workers
from interest_tasks.ingest.artifacts import DAY, StoredDay
from interest_tasks.ingest.sources import SESSION_LOGS
from interest_tasks.sessions.artifacts import (
    COLUMNS,
    ROBOTS,
    SESSIONS,
    RobotFacts,
    SessionFacts,
    robots_inputs,
)
from interest_tasks.settings.sessions import Robots
from interest_tasks.storage.artifacts import Manifest
from interest_tasks.storage.database import Connection, create_table, query, write_parquet
from interest_tasks.storage.scans import scan, view_select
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


def filter_bots(ws: Workspace, day: date) -> Manifest[RobotFacts] | None:
    """Store each robot session's id and rule. Returns None for a day with no sessions."""
    sessions, stored = ws.manifest(SESSIONS.at(day)), ws.manifest(DAY.at(day))
    if sessions is None or stored is None:
        return None
    return ws.commit(ROBOTS.at(day), robots_inputs(ws, sessions, stored), _write, ws, day, sessions, stored)


def _write(
    folder: Path, ws: Workspace, day: date, sessions: Manifest[SessionFacts], stored: StoredDay
) -> RobotFacts:
    target = folder / "robots.parquet"
    with workers.database(ws) as con:
        for name in SESSION_LOGS:
            urls = [ws.url(sessions, file) for file in sessions.files if file == f"{name}.parquet"]
            view_select(con, name, scan(urls, COLUMNS[name]))
        if "clicks.parquet" not in sessions.files:
            view_select(con, "clicks", "FROM impressions WHERE clicked")
        _apply_rules(con, ws.settings.robots)
        write_parquet(con, target, "sessions/filter_bots/robots", rules=RULES)
        view_select(con, "robots", scan([str(target)], COLUMNS["robots"]))
        counts = {row["state"]: row for row in _rows(con, "summary")}
        if "events" in stored.facts:
            _mark_events(con, folder, ws.url(stored, "events.parquet"), ws.settings.robots)
            [counts["events"]] = _rows(con, "event_counts")
    facts = RobotFacts.model_validate(counts)
    log.info(
        "%s: %s sessions, %s by robots", day, f"{facts.closed.sessions:,}", f"{facts.closed.robot_sessions:,}"
    )
    return facts


def _apply_rules(con: Connection, settings: Robots) -> None:
    """Fill the tables `paper_rules` and `pace_rules` with the sessions that break them."""
    ticks = {"search_tick": _clock_tick(con, "searches"), "click_tick": _clock_tick(con, "clicks")}
    steps: dict[str, dict] = {
        "day_sessions": {},
        "paper_rules": settings.model_dump(exclude={*_OF_PACE, "daily_views"}) | ticks,
        "visitors": {},
        "paces": {"tick": ticks["search_tick"]},
        "pace_rules": settings.model_dump(include=_OF_PACE),
    }
    for table, params in steps.items():
        create_table(con, table, f"sessions/filter_bots/{table}", **params)


def _mark_events(con: Connection, folder: Path, url: str, settings: Robots) -> None:
    """Store the users whose events are a robot's. No search session's verdict depends on this."""
    view_select(con, "events", scan([url], COLUMNS["events"]))
    rules = settings.model_dump(include={"daily_views", "all_day", "clockwork"})
    rules |= {"burst": settings.burst_searches > 0, "tick": _clock_tick(con, "events")}
    target = folder / "event_robots.parquet"
    write_parquet(con, target, "sessions/filter_bots/event_robots", **rules)
    view_select(con, "event_robots", scan([str(target)], COLUMNS["event_robots"]))


def _rows(con: Connection, name: str) -> list[dict]:
    found = query(con, f"sessions/filter_bots/{name}")
    return [dict(zip(found.columns, row, strict=True)) for row in found.fetchall()]


def _clock_tick(con: Connection, view: str) -> int:
    view_select(con, "stamped", f"FROM {view}")
    return query(con, "sessions/filter_bots/clock_tick").fetchall()[0][0]
