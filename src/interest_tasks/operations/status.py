"""What the workspace holds and what is live, from manifests alone."""

from collections.abc import Iterable
from datetime import date, timedelta
from itertools import groupby

from interest_tasks.operations import versions
from interest_tasks.sessions.health import day_health
from interest_tasks.storage import pointers
from interest_tasks.storage.workspace import Workspace


def status(ws: Workspace) -> dict[str, str]:
    """Lines to print, by heading."""
    return {"Workspace": ws.location, **_log(ws), **_live(ws)}


def spans(days: Iterable[date]) -> str:
    """Days in order, with those in a row joined: `2026-01-05 to 2026-01-07, 2026-01-09`."""
    rows = groupby(enumerate(days), key=lambda numbered: numbered[1].toordinal() - numbered[0])
    runs = [[day for _, day in row] for _, row in rows]
    return ", ".join(f"{run[0]} to {run[-1]}" if len(run) > 1 else str(run[0]) for run in runs) or "none"


def _log(ws: Workspace) -> dict[str, str]:
    days = day_health(ws)
    if not days:
        return {"Days loaded": "none. Run `interest-tasks ingest`."}

    def total(count: str) -> int:
        return sum(getattr(health, count) for health in days)

    first, last = days[0].day, days[-1].day
    searched = {health.day for health in days if health.searches}
    every_day = (first + timedelta(n) for n in range((last - first).days + 1))
    return {
        "Days loaded": f"{len(days)}, from {first} to {last}",
        "Missing": spans(day for day in every_day if day not in searched),
        "Stale": spans(health.day for health in days if health.stale),
        "Not in every source": spans(health.day for health in days if health.searches and not health.covered),
        "Rows": ", ".join(f"{total(count):,} {count}" for count in ("searches", "impressions", "clicks")),
        "Left out": ", ".join(
            f"{total(count):,} {count}" for count in ("rejected", "duplicates", "suppressed")
        ),
        "Robots": f"{total('robot_sessions'):,} of {total('sessions'):,} sessions",
    }


def _live(ws: Workspace) -> dict[str, str]:
    pointer, published = pointers.model(ws), pointers.publication(ws)
    if pointer is None:
        return {"Current version": "none. Run `interest-tasks run`."}
    held = ", held by a rollback until `interest-tasks rollback --release`" if pointer.held else ""
    lines = {"Current version": pointer.version + held, "Published": "nothing. Run `interest-tasks assign`."}
    if published:
        plan = ws.require(f"plans/{published}").facts
        lines["Published"] = f"version {plan['version']}, on the log up to {plan['until']}"
    been_current = versions.history(ws)
    evaluated = [m.key.split("/")[1] for m in ws.manifests("models") if m.key.endswith("/evaluate")]
    return lines | {
        "Can roll back to": ", ".join(v for v in reversed(been_current) if v != pointer.version) or "none",
        "Never current": ", ".join(v for v in evaluated if v not in been_current) or "none",
        "Report": ws.url(ws.require(f"models/{pointer.version}/evaluate"), "report.html"),
    }
