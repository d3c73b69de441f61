"""Find the files that have gone because others took their place: they were moved, compressed or written anew.

Their rows stop counting, or a correction would double them. Any other file that has gone keeps its rows.
"""

import logging
import re
from collections import defaultdict
from collections.abc import Sequence
from datetime import date

from interest_tasks.ingest import workers
from interest_tasks.ingest.artifacts import FileVersion
from interest_tasks.ingest.discovery import SourceFile, TablePart, date_in
from interest_tasks.ingest.files import file_versions
from interest_tasks.ingest.files.file_versions import Piece
from interest_tasks.ingest.sources import KINDS
from interest_tasks.storage.workspace import Workspace

log = logging.getLogger(__name__)

_COMPRESSED = re.compile(r"\.(gz|bz2|xz|zst|zip)$")


def unlist_succeeded(ws: Workspace, name: str, present: Sequence[SourceFile]) -> None:
    known = file_versions.versions(ws, name)
    by_day: dict[str, list[tuple[SourceFile, FileVersion]]] = defaultdict(list)
    for file in present:
        for latest in known.pop(file.name, [])[-1:]:
            for day in () if latest.lost else latest.facts.days:
                by_day[day].append((file, latest))
    for gone, history in known.items():
        if history[-1].facts.is_part and present and isinstance(present[0], TablePart):
            continue  # The table itself says which of its parts have gone.
        old = [piece for one in history for piece in file_versions.standing(one, history[-1]).values()]
        others = dict(pair for piece in old for pair in by_day[piece.facts.first[:10]])
        if (
            others
            and not any(one.lost for one in history)
            and _is_succeeded(ws, name, history[-1], old, others)
        ):
            log.info("%s has gone, and another file has taken its place", gone)
            for version in history:
                file_versions.unlist(ws, version)


def _is_succeeded(
    ws: Workspace, name: str, gone: FileVersion, old: list[Piece], others: dict[SourceFile, FileVersion]
) -> bool:
    day: date | None = gone.facts.day or date_in(gone.facts.file)
    newer = {file: one for file, one in others.items() if one.written_at > gone.written_at}
    same_date = {file: one for file, one in newer.items() if day and file.named_day == day}
    if any(_COMPRESSED.sub("", file.name) == _COMPRESSED.sub("", gone.facts.file) for file in same_date):
        return True
    whole_rows = KINDS[name].fields
    # Where rows have only a date, a user and a time do not tell one from another.
    columns = ("user_id", "ts") if any(piece.facts.first < piece.facts.last for piece in old) else whole_rows
    rewritten = _meeting(old, list(same_date.values()))
    if rewritten and not _has_slid(old, rewritten) and _share_again(ws, old, rewritten, columns) > 0.5:
        return True
    # With no date in common, one file must have every row. A file that came before must have them unchanged.
    return any(
        (new := _meeting(old, [one]))
        and one.facts.rows >= sum(piece.facts.distinct for piece in old if not piece.replaced)
        and _share_again(ws, old, new, columns if file in newer else whole_rows) == 1
        for file, one in others.items()
    )


def _meeting(old: list[Piece], versions: list[FileVersion]) -> list[Piece]:
    """The versions' pieces, or none if none has any of the old rows' times, as with hourly files."""
    new = [piece for one in versions for piece in file_versions.standing(one, one).values()]
    first, last = _span(old)
    return new if any(piece.facts.first <= last and first <= piece.facts.last for piece in new) else []


def _has_slid(old: list[Piece], new: list[Piece]) -> bool:
    """Whether the new rows both start and end later, as a rolling export's do. It corrects nothing."""
    return all(before < after for before, after in zip(_span(old), _span(new), strict=True))


def _span(pieces: list[Piece]) -> tuple[str, str]:
    return min(piece.facts.first for piece in pieces), max(piece.facts.last for piece in pieces)


def _share_again(ws: Workspace, old: list[Piece], new: list[Piece], columns: tuple[str, ...]) -> float:
    from interest_tasks.ingest.files.pieces import select  # DuckDB and Arrow load only when there is work.

    with workers.database(ws) as con:
        earlier, later = (con.sql(select(ws, pieces, columns)).distinct() for pieces in (old, new))
        return len(earlier.intersect(later)) / max(len(earlier), 1)
