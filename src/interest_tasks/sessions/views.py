"""The public views of the log, robots included."""

from interest_tasks.ingest.schema import REJECTS
from interest_tasks.sessions.snapshot import Log
from interest_tasks.storage.database import Connection, create_view
from interest_tasks.storage.scans import scan, view_select
from interest_tasks.storage.workspace import Workspace


def attach_log_views(ws: Workspace, con: Connection) -> None:
    """Create `searches`, `keystrokes`, `sessions`, `rejects` and a view of each other source."""
    log = Log.read(ws, every_day=True)
    log.attach(con)
    hidden = "bucket, open_on"
    shown = f"SELECT search_id, * EXCLUDE (search_id, all_day, {hidden})"
    view_select(con, "keystrokes", f"{shown} FROM ({log.select('keystrokes')})")
    view_select(con, "searches", f"{shown} FROM ({log.select('searches')}) UNION ALL FROM keystrokes")
    view_select(con, "impressions", f"SELECT * EXCLUDE ({hidden}) FROM ({log.select('impressions')})")
    view_select(con, "clicks", f"SELECT * EXCLUDE ({hidden}) FROM ({log.select('clicks')})")
    if not ws.settings.sources.clicks:
        view_select(
            con, "clicks", "SELECT user_id, ts, ad_id, search_id, session_id FROM impressions WHERE clicked"
        )
    view_select(con, "robot_sessions", f"SELECT session_id, bot_rule FROM ({log.select('robots')})")
    create_view(con, "sessions", "sessions/sessions")
    rejecting = [version for version in ws.manifests("files") if version.facts["rejected"]]
    view_select(con, "rejects", scan([ws.url(version, "rejects.parquet") for version in rejecting], REJECTS))
