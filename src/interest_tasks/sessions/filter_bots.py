"""Mark the sessions of a day that a robot made."""

import logging
from datetime import date
from pathlib import Path

from interest_tasks.ingest import inputs, workers
from interest_tasks.ingest.schema import EVENTS, ROBOTS, SESSION_FILES
from interest_tasks.settings.sessions import Robots
from interest_tasks.storage.database import Connection, create_table, query, write_parquet
from interest_tasks.storage.scans import scan, view_select
from interest_tasks.storage.workspace import Facts, Manifest, Workspace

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
"""A session that breaks several is stored with the first."""
_OF_PACE = {"all_day", "daily_queries", "clockwork", "probes"}


def filter_bots(ws: Workspace, day: date) -> Manifest | None:
    """Store each robot session's id and rule. Returns None for a day with no sessions."""
    sessions = ws.manifest(f"sessions/{day}")
    if sessions is None:
        return None
    return ws.commit(f"robots/{day}", inputs.of_robots(ws, sessions), _write, ws, day, sessions)


def _write(folder: Path, ws: Workspace, day: date, sessions: Manifest) -> Facts:
    target = folder / "robots.parquet"
    with workers.database(ws) as con:
        for name in EVENTS:
            urls = [ws.url(sessions, file) for file in sessions.files if file == f"{name}.parquet"]
            view_select(con, name, scan(urls, SESSION_FILES[name]))
        if "clicks.parquet" not in sessions.files:
            view_select(con, "clicks", "FROM impressions WHERE clicked")
        _apply_rules(con, ws.settings.robots)
        write_parquet(con, target, "sessions/robots", rules=RULES)
        view_select(con, "robots", scan([str(target)], ROBOTS))
        summary = query(con, "sessions/summary")
        rows = {row[0]: dict(zip(summary.columns[1:], row[1:], strict=True)) for row in summary.fetchall()}
    closed = rows["closed"]
    log.info("%s: %s sessions, %s by robots", day, f"{closed['sessions']:,}", f"{closed['robot_sessions']:,}")
    return rows


def _apply_rules(con: Connection, settings: Robots) -> None:
    """Fill the tables `paper_rules` and `pace_rules` with the sessions that break them."""
    ticks = {"search_tick": _clock_tick(con, "searches"), "click_tick": _clock_tick(con, "clicks")}
    create_table(con, "day_sessions", "sessions/day_sessions")
    create_table(con, "paper_rules", "sessions/paper_rules", **settings.model_dump(exclude=_OF_PACE), **ticks)
    create_table(con, "visitors", "sessions/visitors")
    create_table(con, "paces", "sessions/paces", tick=ticks["search_tick"])
    create_table(con, "pace_rules", "sessions/pace_rules", **settings.model_dump(include=_OF_PACE))


def _clock_tick(con: Connection, view: str) -> int:
    view_select(con, "events", f"FROM {view}")
    return query(con, "sessions/clock_tick").fetchall()[0][0]
