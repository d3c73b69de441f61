"""Which days a scheduled load reads."""

from datetime import date, timedelta

from interest_tasks.ingest.artifacts import DAY, by_day
from interest_tasks.storage.workspace import Workspace


def first_day(ws: Workspace, due: date) -> date:
    """The first day to look at again, or an earlier one if days were missed while Airflow was off."""
    rechecked = due - timedelta(ws.settings.operations.recheck_days)
    loaded = [day for day in by_day(ws, DAY) if day < rechecked]
    return max(loaded) + timedelta(1) if loaded else rechecked
