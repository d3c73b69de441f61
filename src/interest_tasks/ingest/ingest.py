"""Bring the workspace's days up to date with the sources' files, or take a bad file or day out."""

import logging
from datetime import date

from interest_tasks.errors import UserError
from interest_tasks.ingest import discovery, inputs, log_end, workers
from interest_tasks.ingest.artifacts import (
    DAY,
    DROPPED_DAY,
    FILE,
    DroppedFacts,
    FileFacts,
    by_day,
    remove_day,
)
from interest_tasks.ingest.files import expiry, file_versions, new_files
from interest_tasks.ingest.sources import CATALOGS, EVENTS
from interest_tasks.storage.artifacts import fingerprint
from interest_tasks.storage.workspace import Workspace

log = logging.getLogger(__name__)

_FAILURES_SHOWN = 3
_DELIVERED_SHARE = 0.5
"""A file that is cut at local midnight can run this far into the next UTC day without delivering it."""


def ingest(ws: Workspace, first: date | None = None, last: date | None = None) -> list[date]:
    """Read new and changed files, assemble the days from `first` to `last`, and return those days.

    A file that cannot be loaded changes nothing. The others are loaded, and then it raises a UserError.
    """
    if not ws.settings.sources.searches:
        raise UserError(
            "The workspace has no searches. Give their files in the setting sources.searches.path."
        )
    file_versions.refuse_mixed_ad_events(ws.settings.sources)
    first, last = first or date.min, last or date.max
    if first > last:
        raise UserError(f"The first day, {first}, is after the last, {last}.")
    failures = new_files.read_range(ws, first, last)
    days = _assemble(ws, first, last)
    if failures:
        more = len(failures) - _FAILURES_SHOWN
        shown = [*failures[:_FAILURES_SHOWN], *([f"And {more} more files."] if more > 0 else [])]
        raise UserError("\n".join([*shown, "To go on without a file: interest-tasks ingest --drop FILE"]))
    return days


def arrived(ws: Workspace, day: date) -> bool:
    """Whether every source has delivered something for the day. A file with no date in its path is read."""
    found = {
        name: discovery.find(source.path, ws.location) for name, source in file_versions.sources(ws).items()
    }
    undated = {name: [file for file in found[name] if not file.day] for name in found if name in EVENTS}
    for _, failure in new_files.read_new(ws, undated):
        log.warning("%s", failure)
    pieces = file_versions.pieces_by_day(ws)

    def has_delivered(name: str) -> bool:
        if name in CATALOGS:
            return bool(found[name] or file_versions.versions(ws, name))
        totals = file_versions.totals(pieces, name)
        # Yesterday's file may spill into the day, but that does not deliver it.
        if any(file.day for file in found[name]):
            return any(file.day == day for file in found[name]) or (
                day in totals and _was_read(ws, name, day)
            )
        if day not in totals:
            return False
        has_own_file = any(file.named_day == day for file in found[name]) and not totals[day].spilt
        return has_own_file or not log_end.stops_short(totals, day, _DELIVERED_SHARE)

    missing = [name for name in found if not has_delivered(name)]
    if missing:
        log.info("Nothing for %s yet from %s", day, " or ".join(missing))
    return not missing


def drop(ws: Workspace, date_or_file: date | str) -> None:
    """Take a day's or a file's rows out. They come back only when they are delivered with a change."""
    day = _as_day(date_or_file)
    if day is None:
        _drop_file(ws, str(date_or_file))
    elif pieces := file_versions.pieces_by_day(ws).get(day):
        before = ws.manifest(DROPPED_DAY.at(day))
        digests = [piece.facts.digest for found in pieces.values() for piece in found]
        facts = DroppedFacts(digests=sorted({*digests, *(before.facts.digests if before else ())}))
        ws.record(DROPPED_DAY.at(day), facts, facts)
    elif not ws.manifest(DROPPED_DAY.at(day)):
        raise UserError(f"Nothing is loaded for {day}. `interest-tasks status` shows the days that are.")
    if day:
        remove_day(ws, day)
    _assemble(ws, day or date.min, day or date.max)


def restore(ws: Workspace, date_or_file: date | str) -> None:
    """Undo a drop. The next ingest brings the rows back."""
    day = _as_day(date_or_file)
    if day:
        keys = [manifest.key] if (manifest := ws.manifest(DROPPED_DAY.at(day))) else []
    else:
        dropped = (one for one in ws.manifests(FILE) if one.facts.reading == file_versions.DROPPED)
        keys = [
            one.key for one in dropped if discovery.is_called(one.facts.file, str(date_or_file), ws.location)
        ]
    if not keys:
        raise UserError(f"{date_or_file} was not dropped.")
    for key in keys:
        ws.remove(key)


def _assemble(ws: Workspace, first: date, last: date) -> list[date]:
    # Listed before the pieces, so that a day which another task adds meanwhile is not taken as emptied.
    assembled = by_day(ws, DAY)
    pieces = file_versions.pieces_by_day(ws)
    first_kept = expiry.horizon(ws, pieces)
    changed = [
        day
        for day, found in pieces.items()
        if day not in assembled or assembled[day].fingerprint != fingerprint(inputs.of_day(found))
    ]
    expired = [day for day in changed if day < first_kept]
    if expired and (late := expiry.discard_late(ws, expired)):
        log.warning(
            "Left out %d day(s) from %s to %s, which are past privacy.retention_days",
            len(late),
            min(late),
            max(late),
        )
    first = max(first, first_kept)
    for day in assembled.keys() - pieces.keys():
        if first <= day <= last:
            remove_day(ws, day)
    days = [day for day in pieces if first <= day <= last]
    stale = [(day, pieces[day]) for day in changed if first <= day <= last]
    catalogs = [name for name in file_versions.sources(ws, CATALOGS) if inputs.is_catalog_stale(ws, name)]
    if stale or catalogs:
        from interest_tasks.ingest.days import assemble_catalog, assemble_day

        workers.each(ws, assemble_catalog, catalogs)
        workers.each(ws, lambda shared, item: assemble_day(shared, *item), stale)
    log.info("%d day(s) loaded, %d of them new or changed", len(days), len(stale))
    return days


def _was_read(ws: Workspace, name: str, day: date) -> bool:
    return any(history[-1].facts.day == day for history in file_versions.versions(ws, name).values())


def _drop_file(ws: Workspace, given: str) -> None:
    """Replace every version of the file with an empty one, which stands until the file changes."""
    matches: dict[tuple[str, str], str] = {}
    for name, source in file_versions.sources(ws).items():
        stamps = {file: history[-1].facts.stamp for file, history in file_versions.versions(ws, name).items()}
        stamps |= {file.name: file.stamp for file in discovery.find(source.path, ws.location)}
        matches |= {
            (name, file): stamps[file] for file in stamps if discovery.is_called(file, given, ws.location)
        }
    files = sorted({discovery.absolute(file, ws.location) for _, file in matches})
    if not files:
        raise UserError(f"{given} is neither a date (YYYY-MM-DD) nor a file of any source.")
    if len(files) > 1:
        raise UserError(f"{given} could be {files[0]} or {files[1]}. Give the whole path.")
    for (name, file), stamp in matches.items():
        history = ws.manifests(file_versions.versions_of(name, file))
        nothing: dict = {"rows": 0, "skipped": 0, "suppressed": 0, "rejected": 0, "days": {}, "span": None}
        facts = FileFacts(file=file, stamp=stamp, reading=file_versions.DROPPED, **nothing)
        ws.record(file_versions.numbered(name, file, history), facts, facts)
        for version in history:
            ws.remove(version.key)


def _as_day(date_or_file: date | str) -> date | None:
    try:
        return date.fromisoformat(str(date_or_file))
    except ValueError:
        return None
