"""The public views of the log, robots included."""

from interest_tasks.ingest.artifacts import FILE
from interest_tasks.ingest.sources import KINDS
from interest_tasks.sessions.snapshot import Log
from interest_tasks.storage.database import Connection, create_view
from interest_tasks.storage.scans import pick, scan, view_select
from interest_tasks.storage.workspace import Workspace

_SEARCHES = ("search_id", "user_id", "ts", "query", "location", "page", "session_id")
_EVENTS = ("user_id", "ts", "event", "item_id", "search_id", "value", "order_id", "bot_rule")
_CLICKS = (*KINDS["clicks"].fields, "session_id")
_IMPRESSIONS = (*KINDS["impressions"].fields, "session_id", "clicked_at")


def attach_log_views(ws: Workspace, con: Connection) -> None:
    """Create `searches`, `keystrokes`, `sessions`, `rejects` and a view of each other source."""
    log = Log.read(ws, every_day=True)
    log.attach(con)
    view_select(con, "keystrokes", pick(_SEARCHES, log.select("keystrokes")))
    view_select(con, "searches", pick(_SEARCHES, log.select("searches")) + " UNION ALL FROM keystrokes")
    view_select(con, "impressions", pick(_IMPRESSIONS, log.select("impressions")))
    clicks = log.select("clicks") if ws.settings.sources.clicks else "FROM impressions WHERE clicked"
    view_select(con, "clicks", pick(_CLICKS, clicks))
    view_select(con, "events", pick(_EVENTS, log.select_events()))
    view_select(con, "robot_sessions", pick(("session_id", "bot_rule"), log.select("robots")))
    create_view(con, "sessions", "sessions/views/sessions")
    rejects = [ws.url(version, "rejects.parquet") for version in ws.manifests(FILE) if version.facts.rejected]
    view_select(con, "rejects", scan(rejects, ("file", "line", "reason")))
