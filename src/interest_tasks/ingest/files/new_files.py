"""Decide which of the sources' files must be read, and read them side by side."""

import fcntl
import logging
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import NamedTuple

from interest_tasks.errors import UserError
from interest_tasks.ingest import discovery, inputs, listing, workers
from interest_tasks.ingest.discovery import SourceFile
from interest_tasks.ingest.files import expiry, file_versions, left_out, successors, table_parts
from interest_tasks.ingest.files.file_versions import is_read
from interest_tasks.ingest.sources import CATALOGS, LOGS, configured
from interest_tasks.storage.artifacts import fingerprint
from interest_tasks.storage.workspace import Workspace

log = logging.getLogger(__name__)


class _Reading(NamedTuple):
    """The arguments of `read_file`."""

    name: str
    file: SourceFile
    again: str | None = None


def read_range(ws: Workspace, first: date, last: date) -> list[str]:
    """Read what is new, and return what went wrong for these days."""
    listed = {name: listing.files(ws.location, source) for name, source in configured(ws).items()}
    gone_from = {}
    for name, found in listed.items():
        if found is None:
            continue
        known = file_versions.versions(ws, name)
        if not found and not known:
            raise discovery.nothing_found(name, configured(ws)[name].path)
        if not found:
            log.warning("No file matches sources.%s.path any more. What was loaded stays.", name)
        if name in LOGS and known.keys() - {file.name for file in found}:
            gone_from[name] = found
    failures = []
    for name, found in listed.items():
        near = [file for file in found or () if name in CATALOGS or file.is_near(first, last)]
        for file, failure in (
            read_table(ws, name, first, last) if found is None else read_new(ws, {name: near})
        ):
            if first <= (file.named_day or first) <= last:
                failures.append(failure)
            else:
                log.warning("%s", failure)
        if found is not None:
            left_out.clear_failures(ws, name, found)
    for name, present in gone_from.items():
        successors.unlist_succeeded(ws, name, present)
    return failures


def read_table(ws: Workspace, name: str, first: date, last: date) -> list[tuple[SourceFile, str]]:
    """Make the stored parts of a source's table equal the table's own, at least for these days."""
    # Listed before the table, so that a part which another task adds meanwhile is not taken to have gone.
    known = file_versions.versions(ws, name)
    parts = listing.find(ws.location, name, configured(ws)[name], first, last)
    gone = table_parts.gone(known, parts, first, last) if parts else {}
    failures = read_new(ws, {name: table_parts.wanted(parts, gone, first, last)})
    table_parts.settle(ws, name, known, gone, bool(failures))
    if (first, last) == (date.min, date.max):
        left_out.clear_failures(ws, name, parts)
    if name in LOGS and not all(history[-1].facts.is_part for history in known.values()):
        successors.unlist_succeeded(ws, name, parts)  # The source was files before.
    return failures


def read_new(ws: Workspace, files: dict[str, list[SourceFile]]) -> list[tuple[SourceFile, str]]:
    """Read each source's new and changed files, the searches' first.

    An unchanged file is read again if it has days that are no longer expired, or names searches that changed.
    """
    failures: list[tuple[SourceFile, str]] = []

    def read(wanted: list[_Reading]) -> None:
        results = workers.each(ws, _read_one, wanted)
        failures.extend((one.file, failure) for one, failure in zip(wanted, results, strict=True) if failure)

    for name, found in files.items():
        source, known = configured(ws)[name], file_versions.versions(ws, name)
        latest = {
            file.name: past[-1] for file in found if is_read(file, source, past := known.get(file.name, []))
        }
        read([_Reading(name, file) for file in found if file.name not in latest])
        unchanged = [(file, latest[file.name]) for file in found if file.name in latest]
        if any(version.facts.expired or version.facts.named_searches for _, version in unchanged):
            pieces = file_versions.pieces_by_day(ws)
            first_kept = expiry.horizon(ws, pieces)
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
    from interest_tasks.ingest.files import load_file  # DuckDB and Arrow load only when there is work.

    try:
        with _alone(ws, reading.name, reading.file):
            load_file.read_file(ws, *reading)
    except UserError as error:
        left_out.note_failure(ws, reading.name, reading.file, error)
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
