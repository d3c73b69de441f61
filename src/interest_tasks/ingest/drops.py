"""Take a bad day or file out by hand, and put it back."""

from datetime import date

from interest_tasks.errors import UserError
from interest_tasks.ingest import discovery
from interest_tasks.ingest.artifacts import DROPPED_DAY, FILE, DroppedFacts, FileFacts, remove_day
from interest_tasks.ingest.files import file_versions
from interest_tasks.ingest.ingest import assemble
from interest_tasks.ingest.sources import configured
from interest_tasks.storage.workspace import Workspace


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
    assemble(ws, day or date.min, day or date.max)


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


def _drop_file(ws: Workspace, given: str) -> None:
    """Replace every version of the file with an empty one, which stands until the file changes."""
    matches: dict[tuple[str, str], str] = {}
    for name, source in configured(ws).items():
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
