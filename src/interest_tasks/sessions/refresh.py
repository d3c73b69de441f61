"""Ingest, sessionize and mark robots, for whatever is stale."""

import logging
from contextlib import suppress
from datetime import date

from interest_tasks.errors import UserError
from interest_tasks.ingest.ingest import ingest
from interest_tasks.sessions import health
from interest_tasks.sessions.artifacts import stale_days
from interest_tasks.storage.workspace import Workspace

__all__ = ["refresh", "refresh_sessions", "stale_days"]

log = logging.getLogger(__name__)


def refresh(ws: Workspace, first: date | None = None, last: date | None = None) -> list[date]:
    """Load the days from `first` to `last`, and return them. Their neighbours' sessions follow."""
    try:
        days = ingest(ws, first, last)
    except UserError:
        with suppress(UserError):  # The first error is the cause, and must be the one that is shown.
            refresh_sessions(ws)  # The files that did load are not left half done.
        raise
    refresh_sessions(ws)
    if ws.settings.sources.events:
        health.warn_of_unmatched_events(ws)
        health.warn_of_late_events(ws)
    if ws.settings.sources.items:
        health.warn_of_unknown_items(ws)
    for name, share in health.shared_users(ws).items():
        log.info("%.0f%% of the users in the %s also search", 100 * share, name)
    return days


def refresh_sessions(ws: Workspace) -> None:
    if days := stale_days(ws):
        # DuckDB loads only when there is work.
        from interest_tasks.sessions.filter_bots import filter_bots
        from interest_tasks.sessions.sessionize import sessionize

        sessionize(ws, days)
        filter_bots(ws, days)
        health.warn_of_robots(ws, days)
