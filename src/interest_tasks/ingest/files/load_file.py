"""Read one version of one file into the workspace: a piece for each day in it, and its rejects."""

import logging
import tempfile
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from interest_tasks.errors import UserError
from interest_tasks.ingest import workers
from interest_tasks.ingest.artifacts import FileFacts, FileVersion, PieceFacts
from interest_tasks.ingest.discovery import SourceFile, TablePart
from interest_tasks.ingest.fields import money
from interest_tasks.ingest.fields.rejects import OTHER_EVENT, advice, first_on, refuse_if_mostly_rejected
from interest_tasks.ingest.fields.validate import checked, settle_time_format
from interest_tasks.ingest.files import corrections, digests, file_versions, named_searches, pieces
from interest_tasks.ingest.files.spool import Spool
from interest_tasks.ingest.formats.table import CUT_SHORT
from interest_tasks.ingest.sources import KINDS, LOGS, configured
from interest_tasks.settings.logs import Source
from interest_tasks.storage import database, suppression
from interest_tasks.storage.database import Connection
from interest_tasks.storage.workspace import Workspace

log = logging.getLogger(__name__)

_NOT_NUMBERS = {"email": "a real address or a SHA-256", "linked_at": "a time"}
_REFUSED = pa.schema({"line": pa.int64(), "reason": pa.string()})
_FEWEST_JUDGED = 100
"""A smaller part of a table may be nothing but its odd rows, so it is not refused for what is rejected."""


def read_file(ws: Workspace, name: str, file: SourceFile, again: str | None = None) -> None:
    """Store a file as its next version. Read again unchanged, it keeps its number.

    `again` is the folder of a reading that must be done anew, though the file and its settings are the same.
    """
    source = configured(ws)[name]
    history = ws.manifests(file_versions.versions_of(name, file.name))
    if file_versions.is_read(file, source, history) and history[-1].folder != again:
        return
    is_new = not history or history[-1].facts.stamp != file.stamp
    artifact = file_versions.numbered(name, file.name, history, is_new)
    version = ws.commit(artifact, [_identity(file, source), again], _write, ws, name, file, history)
    facts = version.facts
    left_out = {"rejected": facts.rejected, "suppressed": facts.suppressed, "skipped": facts.skipped}
    others = "".join(f", {count:,} {kind}" for kind, count in left_out.items() if count)
    log.info("Read %s from %s: %s rows%s", name, file.name, f"{facts.rows + facts.skipped:,}", others)
    for reason, count in facts.reasons.items():
        log.warning("  %s: %s%s", reason, f"{count:,}", first_on(facts.first_lines[reason]))
    if money.AMBIGUOUS in facts.reasons:
        log.warning("  %s.", advice(money.AMBIGUOUS, name))
    if facts.reasons.get(OTHER_EVENT) == facts.rows:
        log.warning("  %s.", advice(OTHER_EVENT, name))
    for field, count in facts.unread.items():
        wanted = _NOT_NUMBERS.get(field, "a number")
        log.warning("  %s is not %s, and is left empty, in %s rows", field, wanted, f"{count:,}")
    if facts.content in file_versions.dropped_contents(ws, name):
        log.warning("  These rows were dropped, and stay out. `ingest --restore FILE` brings them back.")
    if facts.is_part:
        for older in history if is_new else history[:-1]:
            file_versions.unlist(ws, older)
    elif name in LOGS and history:
        with workers.database(ws) as con:
            corrections.settle(ws, con, version, history)


def _identity(file: SourceFile, source: Source) -> dict[str, Any]:
    reading = file_versions.reading_of(source)
    return {"file": file.name, "day": file.day, "stamp": file.stamp, "reading": reading}


def _write(folder: Path, ws: Workspace, name: str, file: SourceFile, history: list[FileVersion]) -> FileFacts:
    source = configured(ws)[name]
    if isinstance(file, TablePart) and name in LOGS and file.rows < _FEWEST_JUDGED:
        source = source.model_copy(update={"max_rejected_share": 1.0})
    with workers.database(ws) as con:
        split = partial(_split, ws, con, folder, name, file, suppression.attach(ws, con), bool(history))
        facts = split(source)
        if (settled := settle_time_format(con, [file], name, source, facts)) != source:
            for path in folder.iterdir():
                path.unlink()
            facts = split(settled)
        refuse_if_mostly_rejected(facts, name, source)
        if name not in LOGS:
            return facts
        replaces = corrections.replaced(ws, con, folder, file, facts, history)
    days = corrections.noting_dropped(ws, name, facts)
    return facts.model_copy(update={"replaces": replaces, "days": days})


def _split(
    ws: Workspace,
    con: Connection,
    folder: Path,
    name: str,
    file: SourceFile,
    suppressing: bool,
    is_compared: bool,
    source: Source,
) -> FileFacts:
    """Stream the file into a piece a day, and account for every row."""
    before = file.stamp_now()
    unread: Counter[str] = Counter()
    masked = 0
    optional: dict[str, Any] = {"is_part": True} if isinstance(file, TablePart) else {}
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        spool = Spool(Path(scratch))
        with checked(con, file, name, source, suppressing) as mapped:
            for rows in mapped.batches:
                if "unread" in rows.column_names:
                    unread.update(rows["unread"].filter(rows["reason"].is_null()).drop_null().to_pylist())
                masked += _count_masked(rows) if suppressing and name == "identities" else 0
                _keep(spool, name, rows)
        if file.stamp_now() != before:
            raise UserError(CUT_SHORT)
        if broken := mapped.table.broken:
            spool.add("refused", pa.table(list(zip(*broken, strict=True)), schema=_REFUSED))
        if "unplaced" in spool.schemas:
            keep = partial(_keep, spool, name)
            optional["named_searches"] = named_searches.place(ws, con, file, spool.read("unplaced"), keep)
        refused = _write_rejects(con, folder, file, spool) if "refused" in spool.schemas else []
        parts = sorted(spool.schemas.keys() - {"refused", "unplaced", "suppressed"})
        stored = pieces.store(folder, spool, parts)
        summaries = list(stored.values())
        if "suppressed" in spool.schemas:
            summaries.append(digests.summarise(spool.read("suppressed")))
        if is_compared:
            corrections.note_suppressed(con, spool)
    if refused:
        optional["first_lines"] = {reason: line for reason, _, line in refused}
    reasons = {reason: count for reason, count, _ in refused}
    total = sum(part.rows for part in stored.values()) + sum(reasons.values())
    suppressed = reasons.pop("suppressed", 0) + masked
    days = {day: PieceFacts(**dict(part)) for day, part in stored.items() if name in LOGS}
    return FileFacts(
        **_identity(file, configured(ws)[name]),
        **optional,
        rows=total,
        skipped=max(mapped.table.rows + len(broken) - total, 0),
        suppressed=suppressed,
        rejected=sum(reasons.values()),
        reasons=reasons,
        unread=unread,
        user_column=mapped.columns.get("user_id", [f"user_id of the {source.preset or 'select'} setting"])[0],
        days=days,
        content=digests.combined(summaries) if summaries else None,
        span=pieces.span(days) if days else None,
    )


def _count_masked(links: pa.Table) -> int:
    """The links of forgotten ids. They count as suppressed, though their masks are stored."""
    is_masked = pc.or_(*(pc.starts_with(links[name], suppression.MASK) for name in ("user_id", "person_id")))
    return pc.sum(pc.and_(is_masked, links["reason"].is_null()), min_count=0).as_py()


def _keep(spool: Spool, name: str, rows: pa.Table) -> None:
    """Sort rows into the refused, the ad events that still lack their user or time, and their days."""
    if rows["reason"].null_count < len(rows):
        spool.add("refused", rows.select(_REFUSED.names).filter(rows["reason"].is_valid()).cast(_REFUSED))
        if name in LOGS:
            is_suppressed = pc.and_(pc.equal(rows["reason"], "suppressed"), rows["ts"].is_valid())
            spool.add("suppressed", rows.select(KINDS[name].fields).filter(is_suppressed))
        rows = rows.filter(rows["reason"].is_null())
    if name in LOGS and (rows["user_id"].null_count or rows["ts"].null_count):
        lacking = pc.or_(rows["user_id"].is_null(), rows["ts"].is_null())
        spool.add("unplaced", rows.select([*KINDS[name].fields, "line"]).filter(lacking))
        rows = rows.filter(pc.invert(lacking))
    pieces.add_by_day(spool, rows.select(KINDS[name].fields))


def _write_rejects(con: Connection, folder: Path, file: SourceFile, spool: Spool) -> list[tuple]:
    """Returns each reason for which rows were refused, with their count and their first line."""
    database.copy_rows(con, "refused", spool.read("refused"))
    database.write_parquet(con, folder / "rejects.parquet", "ingest/rejects", file=file.name)
    return database.query(con, "ingest/reasons").fetchall()
