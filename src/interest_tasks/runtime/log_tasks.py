"""The three tasks that bring the stored log up to date, for `ingest_logs` and `build_interests`."""

from collections.abc import Sequence
from datetime import date
from typing import Any

from airflow.sdk import task

from interest_tasks.runtime.wiring import workspace

DAYS_A_TASK = 30


def batches(days: Sequence[date]) -> list[list[str]]:
    """Days for the mapped tasks. With none they are skipped, so the next task needs the rule `none_failed`."""
    names = [day.isoformat() for day in days]
    return [names[n : n + DAYS_A_TASK] for n in range(0, len(names), DAYS_A_TASK)]


@task
def sessionize(days: list[str]) -> None:
    """Calls `interest_tasks.sessions.sessionize.sessionize`."""
    from interest_tasks.sessions import sessionize

    with workspace() as ws:
        sessionize.sessionize(ws, [date.fromisoformat(day) for day in days])


@task
def filter_bots(days: list[str]) -> None:
    """Calls `interest_tasks.sessions.filter_bots.filter_bots`."""
    from interest_tasks.sessions import filter_bots, health

    with workspace() as ws:
        dates = [date.fromisoformat(day) for day in days]
        filter_bots.filter_bots(ws, dates)
        health.warn_of_robots(ws, dates)
        health.shared_users(ws)


def after_ingest(ingest: Any) -> Any:
    """Follow a task that returns `batches(...)`, and return the last task."""
    return sessionize.expand(days=ingest) >> filter_bots.expand(days=ingest)
