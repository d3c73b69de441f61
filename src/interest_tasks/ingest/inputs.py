"""What each daily stage depends on, so that manifests alone tell which days are stale."""

from collections.abc import Mapping
from datetime import date, timedelta

from interest_tasks.ingest import discovery, file_versions
from interest_tasks.ingest.file_versions import Pieces
from interest_tasks.storage.workspace import Manifest, Workspace, fingerprint


def of_day(pieces: Pieces) -> object:
    """Content, not file names or dates: appending to a year's file changes only the days appended."""
    content = {
        name: sorted((piece.facts["digest"], piece.replaced) for piece in found)
        for name, found in pieces.items()
    }
    spilt = sorted(name for name, found in pieces.items() if file_versions.is_spilt(found))
    return {"stage": 1, **content, **({"spilt": spilt} if spilt else {})}


def of_named_searches(pieces: Mapping[date, Pieces], first: str, last: str) -> dict[str, str]:
    """The searches of these days, from which a file's ad events took their users or times."""
    searches = [
        of_day({"searches": found["searches"]})
        for day, found in pieces.items()
        if first <= str(day) <= last and "searches" in found
    ]
    return {"first": first, "last": last, "searches": fingerprint(searches)}


def have_named_searches_changed(version: Manifest, pieces: Mapping[date, Pieces]) -> bool:
    """False for a file that has wholly expired, as its searches have too."""
    seen = version.facts.get("named_searches")
    if not seen or ("expired" in version.facts and not version.facts["days"]):
        return False
    return seen != of_named_searches(pieces, seen["first"], seen["last"])


def catalog_files(ws: Workspace, name: str) -> list[Manifest]:
    """Every stored version with rows. Later ones override: files that have gone, then by name and age."""
    present = {file.name for file in discovery.find(file_versions.sources(ws)[name].path, ws.location)}
    stored = (version for history in file_versions.versions(ws, name).values() for version in history)
    filled = (version for version in stored if "all.parquet" in version.files)
    return sorted(filled, key=lambda version: version.facts["file"] in present)


def of_catalog(files: list[Manifest]) -> object:
    return {"stage": 1, "files": [version.fingerprint for version in files]}


def is_catalog_stale(ws: Workspace, name: str) -> bool:
    stored = ws.manifest(f"catalogs/{name}")
    return stored is None or stored.fingerprint != fingerprint(of_catalog(catalog_files(ws, name)))


def window(day: date) -> list[date]:
    """The days that a day's sessions read."""
    return [day - timedelta(back) for back in (2, 1, 0)]


def of_sessions(ws: Workspace, day: date, days: Mapping[date, Manifest]) -> dict[str, object]:
    read = {str(one): days[one].facts for one in window(day) if one in days}
    return {
        "stage": 2,
        "settings": ws.settings.sessions.model_dump(),
        "days": {
            one: {name: facts["digest"] for name, facts in found.items()} for one, found in read.items()
        },
    }


def of_robots(ws: Workspace, sessions: Manifest) -> object:
    return {"stage": 2, "settings": ws.settings.robots.model_dump(), "sessions": sessions.fingerprint}


def stale_days(ws: Workspace) -> list[date]:
    """The assembled days whose sessions or robots are missing or out of date."""
    days, sessions, robots = (file_versions.by_day(ws, stage) for stage in ("days", "sessions", "robots"))
    return [
        day
        for day in days
        if day not in sessions
        or day not in robots
        or sessions[day].fingerprint != fingerprint(of_sessions(ws, day, days))
        or robots[day].fingerprint != fingerprint(of_robots(ws, sessions[day]))
    ]
