"""Bring the workspace's days up to date with the sources' files, or take a bad file or day out."""

import fcntl
import logging
import os
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, timedelta
from pathlib import Path
from typing import NamedTuple

from interest_tasks.errors import UserError
from interest_tasks.ingest import discovery, expiry, file_versions, inputs, log_end, workers
from interest_tasks.ingest.discovery import SourceFile
from interest_tasks.ingest.file_versions import Pieces
from interest_tasks.ingest.schema import CATALOGS, EVENTS
from interest_tasks.storage.workspace import Manifest, Workspace, fingerprint

log = logging.getLogger(__name__)

_DAY = timedelta(days=1)
_FAILURES_SHOWN = 3
_DELIVERED_SHARE = 0.5
"""A file that is cut at local midnight can run this far into the next UTC day without delivering it."""


class _Reading(NamedTuple):
    """The arguments of `read_file`."""

    name: str
    file: SourceFile
    again: str | None = None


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
    failures = _read_files(ws, first, last)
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
    for _, failure in _read_new(ws, undated):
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
        if day not in totals or day - _DAY not in totals:
            return day in totals
        has_own_file = any(file.named_day == day for file in found[name]) and not totals[day]["spilt"]
        return has_own_file or not log_end.stops_short(totals[day], totals[day - _DAY], _DELIVERED_SHARE)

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
        before = ws.manifest(f"dropped/{day}")
        digests = [piece.facts["digest"] for found in pieces.values() for piece in found]
        facts = {"digests": sorted({*digests, *(before.facts["digests"] if before else ())})}
        ws.record(f"dropped/{day}", facts, facts)
    elif not ws.manifest(f"dropped/{day}"):
        raise UserError(f"Nothing is loaded for {day}. `interest-tasks status` shows the days that are.")
    if day:
        file_versions.remove_day(ws, day)
    _assemble(ws, day or date.min, day or date.max)


def restore(ws: Workspace, date_or_file: date | str) -> None:
    """Undo a drop. The next ingest brings the rows back."""
    day = _as_day(date_or_file)
    dropped = (
        [ws.manifest(f"dropped/{day}")]
        if day
        else [
            version
            for version in ws.manifests("files")
            if version.facts["reading"] == file_versions.DROPPED
            and discovery.is_called(version.facts["file"], str(date_or_file), ws.location)
        ]
    )
    if not any(dropped):
        raise UserError(f"{date_or_file} was not dropped.")
    for manifest in filter(None, dropped):
        ws.remove(manifest.key)


def _read_files(ws: Workspace, first: date, last: date) -> list[str]:
    """Read what is new, and return what went wrong for these days."""
    near, gone_from = {}, {}
    for name, source in file_versions.sources(ws).items():
        found, known = discovery.find(source.path, ws.location), file_versions.versions(ws, name)
        if not found and not known:
            raise discovery.nothing_found(name, source.path)
        if not found:
            log.warning("No file matches sources.%s.path any more. What was loaded stays.", name)
        present = {file.name for file in found}
        if known.keys() - present:
            gone_from[name] = present
        # A file cut at local midnight also holds rows of the UTC day before or after its own.
        near[name] = [
            f
            for f in found
            if not f.day or name in CATALOGS or (f.day + _DAY >= first and f.day - _DAY <= last)
        ]
    failures = []
    for file, failure in _read_new(ws, near):
        if first <= (file.named_day or first) <= last:
            failures.append(failure)
        else:
            log.warning("%s", failure)
    for name, present in gone_from.items():
        _unlist_moved(ws, name, present)
    return failures


def _read_new(ws: Workspace, files: dict[str, list[SourceFile]]) -> list[tuple[SourceFile, str]]:
    """Read each source's new and changed files, the searches' first.

    An unchanged file is read again if it has days that are no longer expired, or names searches that changed.
    """
    failures = []

    def read(wanted: list[_Reading]) -> None:
        results = workers.each(ws, _read_one, wanted)
        failures.extend((one.file, failure) for one, failure in zip(wanted, results, strict=True) if failure)

    for name, found in files.items():
        source, known = file_versions.sources(ws)[name], file_versions.versions(ws, name)
        histories = [(file, known.get(file.name, [])) for file in found]
        read(
            [
                _Reading(name, file)
                for file, past in histories
                if not file_versions.is_read(file, source, past)
            ]
        )
        unchanged = [
            (file, past[-1]) for file, past in histories if file_versions.is_read(file, source, past)
        ]
        if any(version.facts.keys() & {"expired", "named_searches"} for _, version in unchanged):
            pieces = file_versions.pieces_by_day(ws)
            first_kept = _first_kept(ws, pieces)
            read(
                [
                    _Reading(name, file, version.folder)
                    for file, version in unchanged
                    if expiry.is_due_back(version, first_kept)
                    or inputs.have_named_searches_changed(version, pieces)
                ]
            )
    return failures


def _read_one(ws: Workspace, reading: _Reading) -> str | None:
    from interest_tasks.ingest.load_file import read_file  # DuckDB and Arrow load only when there is work.

    try:
        with _alone(ws, reading.name, reading.file):
            read_file(ws, *reading)
    except UserError as error:
        return f"Cannot load {reading.file.name}: {error}"
    return None


@contextmanager
def _alone(ws: Workspace, name: str, file: SourceFile) -> Iterator[None]:
    """Spare this machine's tasks from all reading one large file at once. Results do not depend on it."""
    slot = fingerprint([ws.location, name, file.name])[:2]
    folder = Path(tempfile.gettempdir(), f"interest-tasks-reading-{os.getuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    with (folder / slot).open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _assemble(ws: Workspace, first: date, last: date) -> list[date]:
    # Listed before the pieces, so that a day which another task adds meanwhile is not taken as emptied.
    assembled = file_versions.by_day(ws, "days")
    pieces = file_versions.pieces_by_day(ws)
    first_kept = _first_kept(ws, pieces)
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
            file_versions.remove_day(ws, day)
    days = [day for day in pieces if first <= day <= last]
    stale = [(day, pieces[day]) for day in changed if first <= day <= last]
    catalogs = [name for name in file_versions.sources(ws, CATALOGS) if inputs.is_catalog_stale(ws, name)]
    if stale or catalogs:
        from interest_tasks.ingest.days import assemble_catalog, assemble_day

        workers.each(ws, assemble_catalog, catalogs)
        workers.each(ws, lambda shared, item: assemble_day(shared, *item), stale)
    log.info("%d day(s) loaded, %d of them new or changed", len(days), len(stale))
    return days


def _first_kept(ws: Workspace, pieces: dict[date, Pieces]) -> date:
    today = log_end.today(file_versions.totals(pieces, "searches"))
    return (today and expiry.first_kept_day(ws, today)) or date.min


def _unlist_moved(ws: Workspace, name: str, present: set[str]) -> None:
    """Let go of a file that is now read under another name, so that a correction there replaces its rows."""
    known = file_versions.versions(ws, name)
    by_shape = defaultdict(list)
    for file in present & known.keys():
        by_shape[_shape(known[file][-1])].append(known[file][-1])
    for file, (old, *later) in known.items():
        is_whole = old.facts["days"] and not later and not old.lost
        if file not in present and is_whole and (alike := by_shape.get(_shape(old))):
            from interest_tasks.ingest.pieces import digest_now

            digests = [digest_now(ws, old, day) for day in old.facts["days"]]
            if any(digests == [piece["digest"] for piece in new.facts["days"].values()] for new in alike):
                file_versions.unlist(ws, old)


def _shape(version: Manifest) -> tuple[tuple[int, str, str], ...]:
    return tuple((piece["rows"], piece["first"], piece["last"]) for piece in version.facts["days"].values())


def _was_read(ws: Workspace, name: str, day: date) -> bool:
    return any(
        history[-1].facts.get("day") == str(day) for history in file_versions.versions(ws, name).values()
    )


def _drop_file(ws: Workspace, given: str) -> None:
    """Replace every version of the file with an empty one, which stands until the file changes."""
    matches: dict[tuple[str, str], str] = {}
    for name, source in file_versions.sources(ws).items():
        stamps = {
            file: history[-1].facts["stamp"] for file, history in file_versions.versions(ws, name).items()
        }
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
        history = ws.manifests(file_versions.key_of(name, file))
        facts = {**file_versions.NOTHING, "file": file, "stamp": stamp, "reading": file_versions.DROPPED}
        ws.record(file_versions.key_of(name, file, file_versions.number_of(history) + 1), facts, facts)
        for version in history:
            ws.remove(version.key)


def _as_day(date_or_file: date | str) -> date | None:
    try:
        return date.fromisoformat(str(date_or_file))
    except ValueError:
        return None
