"""What a file's new version does to the rows that were loaded from it before."""

import logging
from datetime import datetime
from math import inf
from pathlib import Path
from typing import NamedTuple

from interest_tasks.ingest.artifacts import FILE, FileFacts, FileVersion, PieceFacts, Span
from interest_tasks.ingest.discovery import SourceFile
from interest_tasks.ingest.files import file_versions, pieces
from interest_tasks.ingest.files.file_versions import END, START, Piece
from interest_tasks.storage import database
from interest_tasks.storage.database import Connection
from interest_tasks.storage.scans import scan, view_select
from interest_tasks.storage.workspace import Workspace

log = logging.getLogger(__name__)

_WHO_AND_WHEN = ("user_id", "ts")
_STRAGGLER_SHARE = 0.25
"""At most this much of a rotated log dates from before the rotation."""


class _Overlap(NamedTuple):
    """The columns of sql/ingest/overlap.sql."""

    earlier_rows: int
    earlier_first: datetime
    later_rows: int
    later_inside: int
    first_shared: datetime | None
    earlier_from_shared: int
    shared: int
    earlier_before_shared: int
    later_before_shared: int


def replaced(
    ws: Workspace,
    con: Connection,
    folder: Path,
    file: SourceFile,
    facts: FileFacts,
    history: list[FileVersion],
) -> dict[str, list[Span]]:
    """By version number, the times at which earlier rows no longer count once the new version is stored.

    This includes what earlier corrections replaced, so the latest version alone says which rows count.
    """
    spans = {number: list(found) for number, found in history[-1].facts.replaces.items()} if history else {}
    is_new = not history or history[-1].facts.stamp != file.stamp
    # Times that were read under other settings cannot be compared.
    if facts.rows and (is_new or history[-1].facts.reading == facts.reading):
        for version in history if is_new else history[:-1]:
            own = spans.setdefault(file_versions.number(version), [])
            standing = file_versions.standing(ws, version, history[-1])
            if file.named_day:
                own.append((START, END))
            elif start := _start(con, folder, facts, version, list(standing.values())):
                own += [(start, END), *_thin_days_again(facts, standing)]
    numbers = map(file_versions.number, history)
    return {number: sorted(set(spans[number])) for number in numbers if spans.get(number)}


def noting_dropped(ws: Workspace, name: str, facts: FileFacts) -> dict[str, PieceFacts]:
    """The new pieces, with `was` set on each that is a dropped piece read again under another digest.

    An erasure, a setting or a new release can each change a digest without any new delivery.
    """
    days = dict(facts.days)
    dropped = {day: digests for day, digests in file_versions.dropped(ws).items() if day in days}
    for version in ws.manifests(FILE.at(name)) if dropped else ():
        is_same_file = (version.facts.file, version.facts.stamp) == (facts.file, facts.stamp)
        for day, digests in dropped.items():
            if old := version.facts.days.get(day):
                found = digests & file_versions.digests_of(old)
                is_again = bool(found) and (
                    is_same_file or pieces.digest_now(ws, version, day) == days[day].digest
                )
            else:
                found, is_again = digests, is_same_file and day <= version.facts.expired
            if is_again:
                days[day] = days[day].model_copy(update={"was": min(found)})
    return days


def settle(ws: Workspace, con: Connection, version: FileVersion, history: list[FileVersion]) -> None:
    """Unlist the earlier versions that are wholly replaced, and say how many rows the others keep."""
    kept: list[Piece] = []
    for older in (older for older in history if older.key != version.key):
        if standing := file_versions.standing(ws, older, version):
            kept += standing.values()
        else:
            file_versions.unlist(ws, older)
    rows = sum(piece.facts.rows for piece in kept if not piece.replaced)
    if cut := [piece for piece in kept if piece.replaced]:
        rows += len(con.sql(pieces.select(cut, ["ts"])))
    if rows:
        log.info(
            "  Kept %s earlier row(s) of this file, as for a rotated log. If they are wrong, run "
            "`interest-tasks ingest --drop FILE`, then `interest-tasks ingest --restore FILE`.",
            f"{rows:,}",
        )


def _start(
    con: Connection, folder: Path, facts: FileFacts, older: FileVersion, standing: list[Piece]
) -> str | None:
    """The time from which the new version takes over from an older one, or None if the log was rotated.

    That is the time of its first row, unless that row is a straggler: one that was written late, at the top
    of a rotated log or of a rolling export. Rows that both versions have show where the two really meet.
    """
    if not facts.span or not older.facts.span or not standing:
        return None
    start = facts.span[0]
    if start == older.facts.span[0]:
        return start
    if start > standing[-1].facts.last:
        return None
    view_select(con, "earlier", pieces.select(standing, _WHO_AND_WHEN))
    view_select(con, "later", scan([str(folder / f"{day}.parquet") for day in facts.days], _WHO_AND_WHEN))
    found = _Overlap(*database.query(con, "ingest/overlap", start=start).fetchall()[0])
    if found.first_shared is None:
        is_rewritten = 2 * min(found.later_inside, found.earlier_before_shared) > found.earlier_rows
        return start if is_rewritten and 2 * found.later_inside > found.later_rows else None
    # A rotated log can begin with a few rows that were written twice.
    is_rotated = (
        found.later_inside <= _STRAGGLER_SHARE * found.later_rows
        and 2 * found.shared <= found.earlier_from_shared
        and found.first_shared != found.earlier_first
    )
    if is_rotated:
        return None
    if 2 * found.later_before_shared > found.earlier_before_shared:
        return start
    return found.first_shared.isoformat(" ", "microseconds")


def _thin_days_again(facts: FileFacts, standing: dict[str, Piece]) -> list[Span]:
    """The times of the new version's stragglers, on each day for which it brings most of the old rows again."""
    early = {day: new for day, new in facts.days.items() if facts.span and day < facts.span[0][:10]}
    old_rows = {day: piece.facts.rows for day, piece in standing.items()}
    return [(new.first, new.last) for day, new in early.items() if 2 * new.rows > old_rows.get(day, inf)]
