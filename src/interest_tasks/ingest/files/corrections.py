"""What a file's new version does to the rows that were loaded from it before."""

import logging
from datetime import datetime
from math import inf
from pathlib import Path
from typing import NamedTuple

from interest_tasks.ingest.artifacts import FILE, FileFacts, FileVersion, PieceFacts, Span
from interest_tasks.ingest.discovery import SourceFile, TablePart
from interest_tasks.ingest.files import file_versions, pieces
from interest_tasks.ingest.files.file_versions import END, START, Piece
from interest_tasks.ingest.files.pieces import Extent
from interest_tasks.ingest.files.spool import Spool
from interest_tasks.storage import database
from interest_tasks.storage.database import Connection
from interest_tasks.storage.scans import literal, scan, view_select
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


def note_suppressed(con: Connection, spool: Spool) -> None:
    """Keep the new version's suppressed rows on `con` for `replaced`: they too take the place of earlier ones."""
    con.execute("CREATE OR REPLACE TEMP TABLE suppressed (user_id VARCHAR, ts TIMESTAMP)")
    if "suppressed" in spool.schemas:
        con.from_arrow(spool.read("suppressed")).select(*_WHO_AND_WHEN).insert_into("suppressed")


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
    if isinstance(file, TablePart):
        return {file_versions.number(one): [(START, END)] for one in (history if is_new else history[:-1])}
    # Times that were read under other settings cannot be compared.
    if facts.rows and (is_new or history[-1].facts.reading == facts.reading):
        days = _view_later(con, folder, facts) if history and not file.named_day else {}
        for version in history if is_new else history[:-1]:
            own = spans.setdefault(file_versions.number(version), [])
            standing = file_versions.standing(version, history[-1])
            if file.named_day:
                own.append((START, END))
            elif start := _start(ws, con, days, version, list(standing.values())):
                own += [(start, END), *_thin_days_again(days, standing)]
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
    """Unlist the earlier versions that are wholly replaced, and say how many earlier rows go and stay."""
    kept: list[Piece] = []
    removed, end = 0, max((piece.last for piece in version.facts.days.values()), default=START)
    for older in (older for older in history if older.key != version.key):
        before, standing = (file_versions.standing(older, latest) for latest in (history[-1], version))
        if before != standing and not older.lost:
            removed += _rows_after(ws, con, before, end) - _rows_after(ws, con, standing, end)
        if standing:
            kept += standing.values()
        else:
            file_versions.unlist(ws, older)
    if removed > 0:
        log.warning("  Removed %s row(s) that this file had after its new last row.", f"{removed:,}")
    rows = sum(piece.facts.rows for piece in kept if not piece.replaced)
    if cut := [piece for piece in kept if piece.replaced]:
        rows += len(con.sql(pieces.select(ws, cut, ["ts"])))
    if rows:
        log.info(
            "  Kept %s earlier row(s) of this file, as for a rotated log. If they are wrong, run "
            "`interest-tasks ingest --drop FILE`, then `interest-tasks ingest --restore FILE`.",
            f"{rows:,}",
        )


def _rows_after(ws: Workspace, con: Connection, standing: dict[str, Piece], time: str) -> int:
    later = [piece for piece in standing.values() if piece.facts.last > time]
    return len(con.sql(pieces.select(ws, later, ["ts"])).filter(f"ts > {literal(time)}")) if later else 0


def _view_later(con: Connection, folder: Path, facts: FileFacts) -> dict[str, Extent]:
    """Make the view `later` of the new version's rows, suppressed ones too, and describe each of its days."""
    stored = scan([str(folder / f"{day}.parquet") for day in facts.days], _WHO_AND_WHEN)
    view_select(con, "later", f"{stored} UNION ALL SELECT user_id, ts FROM suppressed")
    return {day: Extent(*rest) for day, *rest in database.query(con, "ingest/later_days").fetchall()}


def _start(
    ws: Workspace, con: Connection, days: dict[str, Extent], older: FileVersion, standing: list[Piece]
) -> str | None:
    """The time from which the new version takes over from an older one, or None if the log was rotated.

    That is the time of its first row, unless that row is a straggler: one that was written late, at the top
    of a rotated log or of a rolling export. Rows that both versions have show where the two really meet.
    """
    if not days or not older.facts.span or not standing:
        return None
    start = pieces.span(days)[0]
    if start == older.facts.span[0]:
        return start
    if start > standing[-1].facts.last:
        return None
    view_select(con, "earlier", pieces.select(ws, standing, _WHO_AND_WHEN))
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


def _thin_days_again(days: dict[str, Extent], standing: dict[str, Piece]) -> list[Span]:
    """The times of the new version's stragglers, on each day for which it brings most of the old rows again."""
    first_full_day = pieces.span(days)[0][:10]
    early = {day: new for day, new in days.items() if day < first_full_day}
    old_rows = {day: piece.facts.rows for day, piece in standing.items()}
    return [(new.first, new.last) for day, new in early.items() if 2 * new.rows > old_rows.get(day, inf)]
