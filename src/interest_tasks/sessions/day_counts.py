"""Each day's counts as people are shown them. They agree with the views."""

from dataclasses import replace

from interest_tasks.sessions.health import DayHealth, day_health
from interest_tasks.sessions.views import attach_log_views
from interest_tasks.storage import database
from interest_tasks.storage.workspace import Workspace


def day_counts(ws: Workspace) -> list[DayHealth]:
    """Manifests count a clicked impression on the day that its session closes, so those are counted again."""
    days = day_health(ws)
    if ws.settings.sources.clicks or not any(day.clicks for day in days):
        return days
    with database.connect(ws) as con:
        attach_log_views(ws, con)
        clicks = dict(database.query(con, "sessions/daily_clicks").fetchall())
    return [replace(day, clicks=clicks.get(day.day, 0)) for day in days]
