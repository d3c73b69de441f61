"""What the workspace holds and what is live, from manifests alone."""

from collections.abc import Iterable
from datetime import date, timedelta
from itertools import groupby

from interest_tasks.ingest.files.left_out import failed_files
from interest_tasks.interests.model import held_notice, read_held
from interest_tasks.interests.plan import Plan
from interest_tasks.operations import versions
from interest_tasks.sessions.health import day_health, unusual_robots
from interest_tasks.storage import pointers
from interest_tasks.storage.workspace import Workspace


def status(ws: Workspace) -> dict[str, str]:
    """Lines to print, by heading."""
    return {"Workspace": ws.location, **_log(ws), **_live(ws), **_clicks(ws)}


def summary(ws: Workspace) -> str:
    """The same lines on the log, less those with nothing to say."""
    return "\n".join(f"{heading}: {text}" for heading, text in _log(ws).items() if text != "none")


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
    robots = f"{total('robot_sessions'):,} of {total('sessions'):,} sessions"
    sources = ["searches", "impressions", "clicks"]
    partial = {health.day for health in days if not health.covered}
    if ws.settings.sources.events:
        sources.append("events")
        robots += f", and {total('robot_events'):,} of {total('events'):,} events"
        partial |= {health.day for health in days if not health.events}
    return {
        "Days loaded": f"{len(days)}, from {first} to {last}",
        "Missing": spans(day for day in every_day if day not in searched),
        "Stale": spans(health.day for health in days if health.stale),
        "Not in every source": spans(sorted(searched & partial)),
        "Rows": ", ".join(f"{total(count):,} {count}" for count in sources),
        "Left out": ", ".join(
            f"{total(count):,} {count}" for count in ("rejected", "duplicates", "suppressed")
        ),
        "Failed files": ", ".join(one.file for one in failed_files(ws)) or "none",
        "Robots": ". ".join(filter(None, [robots, unusual_robots(days)])),
    }


def _live(ws: Workspace) -> dict[str, str]:
    pointer, published = pointers.model(ws), pointers.publication(ws)
    if pointer is None:
        return {"Current version": "none. Run `interest-tasks run`."}
    current, earlier, aside, report = _versions(ws, pointers.INTERESTS, pointer)
    publication = "nothing. Run `interest-tasks assign`."
    if published:
        plan = Plan.open(ws, published)
        publication = f"version {plan.version}, on the log up to {plan.until}"
    held = read_held(ws, pointer.version)
    return {
        "Current version": current,
        "Published": publication,
        "Held labels": held_notice(len(held)) if held else "none",
        "Can roll back to": earlier,
        "Never current": aside,
        "Report": report,
    }


def _clicks(ws: Workspace) -> dict[str, str]:
    pointer = pointers.model(ws, pointers.CLICKS)
    if pointer is None:
        return {"Click model": "none"}
    headings = ("Click model", "  Can roll back to", "  Never current", "  Report")
    return dict(zip(headings, _versions(ws, pointers.CLICKS, pointer), strict=True))


def _versions(
    ws: Workspace, kind: pointers.Kind, pointer: pointers.CurrentModel
) -> tuple[str, str, str, str]:
    """The current version, those to roll back to, those that were never current, and the current report."""
    been_current, evaluated = versions.history(ws, kind), kind.evaluations(ws)
    held = f", held by a rollback until `{kind.rollback_command} --release`" if pointer.held else ""
    return (
        pointer.version + held,
        ", ".join(v for v in reversed(been_current) if v != pointer.version) or "none",
        ", ".join(v for v in evaluated if v not in been_current) or "none",
        ws.url(evaluated[pointer.version], "report.html") if pointer.version in evaluated else "missing",
    )
