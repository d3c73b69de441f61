"""What experiments measure: people's ad clicks, purchases and revenue."""

from interest_tasks.sessions.snapshot import Log
from interest_tasks.storage import database
from interest_tasks.storage.scans import view_select
from interest_tasks.storage.workspace import Workspace


def measures(ws: Workspace) -> list[str]:
    """Those that the workspace has a source for."""
    sources = ws.settings.sources
    return ["clicks"] * bool(sources.impressions or sources.clicks) + ["purchases", "revenue"] * bool(
        sources.events
    )


def attach(ws: Workspace, con: database.Connection, log: Log) -> None:
    """Create the log's views, and the table `actions`. Its clicks are those of the public view `clicks`."""
    log.attach(con)
    clicked = f"FROM ({log.select('impressions')}) WHERE clicked"
    view_select(con, "ad_clicks", log.select("clicks") if ws.settings.sources.clicks else clicked)
    view_select(con, "robots", log.select("robots"))
    database.create_table(con, "actions", "audiences/experiments/actions")
