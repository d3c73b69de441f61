"""Keep the stored parts of a warehouse table equal to those that it has now. Nothing is guessed from rows."""

from collections.abc import Sequence
from datetime import date

from interest_tasks.ingest.artifacts import FileVersion
from interest_tasks.ingest.discovery import SourceFile
from interest_tasks.ingest.files import file_versions
from interest_tasks.storage.workspace import Workspace

Histories = dict[str, list[FileVersion]]


def gone(known: Histories, parts: Sequence[SourceFile], first: date, last: date) -> Histories:
    """The known parts that a listing of these days lacks. It says nothing of a database's other days."""
    present = {part.name for part in parts}
    return {
        name: history
        for name, history in known.items()
        if (facts := history[-1].facts).is_part
        and name not in present
        and (not facts.day or any(str(first) <= day <= str(last) for day in (str(facts.day), *facts.days)))
    }


def wanted(parts: Sequence[SourceFile], lost: Histories, first: date, last: date) -> list[SourceFile]:
    """The parts for these days, and those to which the rows of a rewritten Delta file may have moved."""
    moved = (history[-1].facts for history in lost.values() if not history[-1].facts.day)
    days = {date.fromisoformat(day) for facts in moved for day in facts.days}
    return [
        part for part in parts if part.is_near(first, last) or any(part.is_near(day, day) for day in days)
    ]


def settle(ws: Workspace, name: str, known: Histories, lost: Histories, has_failed: bool) -> None:
    """Let the `lost` parts go. If their rows may be in a part that failed, let the new ones go instead."""
    if has_failed and any(not history[-1].facts.day for history in lost.values()):
        lost = {
            part: history for part, history in file_versions.versions(ws, name).items() if part not in known
        }
    for history in lost.values():
        for version in history:
            file_versions.unlist(ws, version)
