"""The three tasks that bring the stored log up to date, for `ingest_logs` and `build_interests`."""

from collections.abc import Sequence
from datetime import date
from typing import Any

from airflow.sdk import task

from interest_tasks.runtime.wiring import workspace

DAYS_A_TASK = 30


def batches(days: Sequence[date]) -> list[list[str]]:
    """Days for the mapped tasks. Never none at all: Airflow would skip everything after them."""
    names = [day.isoformat() for day in days]
    return [names[n : n + DAYS_A_TASK] for n in range(0, len(names), DAYS_A_TASK)] or [[]]


@task
def sessionize(days: list[str]) -> None:
    """Calls `interest_tasks.logs.sessions.sessionize` for each day."""
    from interest_tasks.logs import sessions

    with workspace() as ws:
        for day in days:
            sessions.sessionize(ws, date.fromisoformat(day))


@task
def filter_bots(days: list[str]) -> None:
    """Calls `interest_tasks.logs.robots.filter_bots` for each day."""
    from interest_tasks.logs import robots

    with workspace() as ws:
        for day in days:
            robots.filter_bots(ws, date.fromisoformat(day))


def after_ingest(ingest: Any) -> Any:
    """Follow a task that returns `batches(...)`, and return the last task."""
    return sessionize.expand(days=ingest) >> filter_bots.expand(days=ingest)
