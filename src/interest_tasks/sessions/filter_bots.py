"""Mark the sessions of a day that a robot made."""

import logging
from datetime import date
from pathlib import Path

from interest_tasks.ingest import workers
from interest_tasks.ingest.sources import EVENTS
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
    sessions = ws.manifest(SESSIONS.at(day))
    if sessions is None:
        return None
    return ws.commit(ROBOTS.at(day), robots_inputs(ws, sessions), _write, ws, day, sessions)


def _write(folder: Path, ws: Workspace, day: date, sessions: Manifest[SessionFacts]) -> RobotFacts:
    target = folder / "robots.parquet"
    with workers.database(ws) as con:
        for name in EVENTS:
            urls = [ws.url(sessions, file) for file in sessions.files if file == f"{name}.parquet"]
            view_select(con, name, scan(urls, COLUMNS[name]))
        if "clicks.parquet" not in sessions.files:
            view_select(con, "clicks", "FROM impressions WHERE clicked")
        _apply_rules(con, ws.settings.robots)
        write_parquet(con, target, "sessions/filter_bots/robots", rules=RULES)
        view_select(con, "robots", scan([str(target)], COLUMNS["robots"]))
        summary = query(con, "sessions/filter_bots/summary")
        rows = [dict(zip(summary.columns, row, strict=True)) for row in summary.fetchall()]
    facts = RobotFacts.model_validate({row["state"]: row for row in rows})
    log.info(
        "%s: %s sessions, %s by robots", day, f"{facts.closed.sessions:,}", f"{facts.closed.robot_sessions:,}"
    )
    return facts


def _apply_rules(con: Connection, settings: Robots) -> None:
    """Fill the tables `paper_rules` and `pace_rules` with the sessions that break them."""
    ticks = {"search_tick": _clock_tick(con, "searches"), "click_tick": _clock_tick(con, "clicks")}
    steps: dict[str, dict] = {
        "day_sessions": {},
        "paper_rules": settings.model_dump(exclude=_OF_PACE) | ticks,
        "visitors": {},
        "paces": {"tick": ticks["search_tick"]},
        "pace_rules": settings.model_dump(include=_OF_PACE),
    }
    for table, params in steps.items():
        create_table(con, table, f"sessions/filter_bots/{table}", **params)


def _clock_tick(con: Connection, view: str) -> int:
    view_select(con, "events", f"FROM {view}")
    return query(con, "sessions/filter_bots/clock_tick").fetchall()[0][0]
