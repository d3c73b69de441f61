"""Take a bad day or file out by hand, and put it back."""

from collections import Counter
from datetime import date
from functools import partial

from interest_tasks.errors import UserError
from interest_tasks.ingest import discovery, listing
from interest_tasks.ingest.artifacts import (
    CATALOG,
    DAY,
    DROPPED_DAY,
    DROPPED_FILE,
    FILE,
    DroppedFacts,
    DroppedFileFacts,
    FileFacts,
    remove_day,
)
from interest_tasks.ingest.files import file_versions
from interest_tasks.ingest.files.digests import combined
from interest_tasks.ingest.ingest import assemble
from interest_tasks.ingest.sources import configured
from interest_tasks.storage.artifacts import Manifest
from interest_tasks.storage.workspace import Workspace


def drop(ws: Workspace, date_or_file: date | str) -> int:
    """Take a day's or a file's rows out, and count them. They come back only when delivered with a change."""
    day, loaded = _as_day(date_or_file), _loaded_rows(ws)
    if day is None:
        _drop_file(ws, str(date_or_file))
    elif pieces := file_versions.pieces_by_day(ws).get(day):
        before = ws.manifest(DROPPED_DAY.at(day))
        digests = [piece.facts.digest for found in pieces.values() for piece in found]
        # The same rows may come again as one piece, as when a Delta table is compacted.
        digests += [combined(piece.facts for piece in found) for found in pieces.values()]
        facts = DroppedFacts(digests=sorted({*digests, *(before.facts.digests if before else ())}))
        ws.record(DROPPED_DAY.at(day), facts, facts)
    elif not ws.manifest(DROPPED_DAY.at(day)):
        raise UserError(f"Nothing is loaded for {day}. `interest-tasks status` shows the days that are.")
    if day:
        remove_day(ws, day)
    assemble(ws, day or date.min, day or date.max)
    return (loaded - _loaded_rows(ws)).total()


def restore(ws: Workspace, date_or_file: date | str) -> None:
    """Undo a drop. The next ingest brings the rows back."""
    day = _as_day(date_or_file)
    if day:
        drops: list[Manifest] = [manifest] if (manifest := ws.manifest(DROPPED_DAY.at(day))) else []
    else:
        drops = _drops_of_file(ws, str(date_or_file))
    if not drops:
        raise UserError(f"{date_or_file} was not dropped.")
    for one in drops:
        file_versions.unlist(ws, one)


def _loaded_rows(ws: Workspace) -> Counter[str]:
    days = {day.key: sum(source.rows for source in day.facts.values()) for day in ws.manifests(DAY)}
    return Counter(days | {catalog.key: catalog.facts.rows for catalog in ws.manifests(CATALOG)})


def _drops_of_file(ws: Workspace, given: str) -> list[Manifest]:
    """What keeps a file out. It may have been dropped under another name."""
    called = partial(discovery.is_called, given=given, workspace=ws.location)
    versions = ws.manifests(FILE)
    contents = {one.facts.content for one in versions if called(one.facts.file)}
    drops = [
        one
        for one in ws.manifests(DROPPED_FILE)
        if called(one.facts.file) or one.key.rpartition("/")[2] in contents
    ]
    empty = [one for one in versions if one.facts.reading == file_versions.DROPPED and called(one.facts.file)]
    return [*drops, *empty]


def _drop_file(ws: Workspace, given: str) -> None:
    """Replace every version of the file with an empty one, and keep its present rows from coming again."""
    matches: dict[tuple[str, str], str] = {}
    for name, source in configured(ws).items():
        stamps = {file: history[-1].facts.stamp for file, history in file_versions.versions(ws, name).items()}
        stamps |= {file.name: file.stamp for file in listing.find(ws.location, name, source)}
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
        if history and history[-1].facts.stamp == stamp and (content := history[-1].facts.content):
            ws.record(DROPPED_FILE.at(name, content), file, DroppedFileFacts(file=file))
        nothing: dict = {"rows": 0, "skipped": 0, "suppressed": 0, "rejected": 0, "days": {}, "span": None}
        facts = FileFacts(file=file, stamp=stamp, reading=file_versions.DROPPED, **nothing)
        ws.record(file_versions.numbered(name, file, history), facts, facts)
        for version in history:
            file_versions.unlist(ws, version)


def _as_day(date_or_file: date | str) -> date | None:
    try:
        return date.fromisoformat(str(date_or_file))
    except ValueError:
        return None
