"""Ingest, sessionize and mark robots, for whatever is stale."""

from datetime import date

from interest_tasks.logs.ingest import ingest
from interest_tasks.logs.inputs import stale_days
from interest_tasks.logs.robots import filter_bots
from interest_tasks.logs.sessions import sessionize
from interest_tasks.workspace import Workspace

__all__ = ["refresh", "stale_days"]


def refresh(ws: Workspace, first: date | None = None, last: date | None = None) -> list[date]:
    days = ingest(ws, first, last)
    for day in stale_days(ws):
        sessionize(ws, day)
        filter_bots(ws, day)
    return days
