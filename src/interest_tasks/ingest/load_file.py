"""Read one version of one file into the workspace: a piece for each day in it, and its rejects."""

import logging
import tempfile
from collections import Counter
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from interest_tasks.errors import UserError
from interest_tasks.ingest import corrections, file_versions, named_searches, pieces, workers
from interest_tasks.ingest.discovery import SourceFile
from interest_tasks.ingest.fields.rejects import first_on, refuse_if_mostly_rejected
from interest_tasks.ingest.fields.validate import checked, settle_time_format
from interest_tasks.ingest.formats.table import CUT_SHORT
from interest_tasks.ingest.schema import EVENTS, FIELDS
from interest_tasks.ingest.spool import Spool
from interest_tasks.settings.logs import Source
from interest_tasks.storage import database, suppression
from interest_tasks.storage.database import Connection
from interest_tasks.storage.workspace import Facts, Manifest, Workspace

log = logging.getLogger(__name__)

_REFUSED = pa.schema({"line": pa.int64(), "reason": pa.string()})


def read_file(ws: Workspace, name: str, file: SourceFile, again: str | None = None) -> None:
    """Store a file as its next version. Read again unchanged, it keeps its number.

    `again` is the folder of a reading that must be done anew, though the file and its settings are the same.
    """
    source = file_versions.sources(ws)[name]
    history = ws.manifests(file_versions.key_of(name, file.name))
    if file_versions.is_read(file, source, history) and history[-1].folder != again:
        return
    number = file_versions.number_of(history) + (not history or history[-1].facts["stamp"] != file.stamp)
    identity = {
        "file": file.name,
        "day": file.day,
        "stamp": file.stamp,
        "reading": file_versions.reading_of(source),
    }
    version = ws.commit(
        file_versions.key_of(name, file.name, number),
        [identity, again],
        _write,
        ws,
        name,
        file,
        identity,
        history,
    )
    facts = version.facts
    others = "".join(
        f", {facts[kind]:,} {kind}" for kind in ("rejected", "suppressed", "skipped") if facts[kind]
    )
    log.info("Read %s from %s: %s rows%s", name, file.name, f"{facts['rows'] + facts['skipped']:,}", others)
    for reason, count in facts["reasons"].items():
        log.warning("  %s: %s%s", reason, f"{count:,}", first_on(facts["first_lines"][reason]))
    for field, count in facts["unread"].items():
        log.warning("  %s is not a number, and is left empty, in %s rows", field, f"{count:,}")
    if name in EVENTS and history:
        with workers.database(ws) as con:
            corrections.settle(ws, con, version, history)


def _write(
    folder: Path, ws: Workspace, name: str, file: SourceFile, identity: Facts, history: list[Manifest]
) -> Facts:
    source = file_versions.sources(ws)[name]
    with workers.database(ws) as con:
        suppressing = suppression.attach(ws, con)
        facts = _split(ws, con, folder, name, file, source, suppressing)
        if (settled := settle_time_format(con, [file], name, source, facts)) != source:
            for path in folder.iterdir():
                path.unlink()
            facts = _split(ws, con, folder, name, file, settled, suppressing)
        refuse_if_mostly_rejected(facts, name, source)
        facts = {**file_versions.NOTHING, **identity, **facts}
        if name in EVENTS:
            facts["replaces"] = corrections.replaced(ws, con, folder, file, facts, history)
            corrections.note_dropped(ws, name, file, facts)
    return facts


def _split(
    ws: Workspace,
    con: Connection,
    folder: Path,
    name: str,
    file: SourceFile,
    source: Source,
    suppressing: bool,
) -> Facts:
    """Stream the file into a piece a day, and account for every row."""
    before = file.stamp_now()
    unread: Counter[str] = Counter()
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        spool = Spool(Path(scratch))
        with checked(con, file, name, source, suppressing) as mapped:
            for rows in mapped.batches:
                if name in EVENTS:
                    unread.update(rows["unread"].filter(rows["reason"].is_null()).drop_null().to_pylist())
                _keep(spool, name, rows)
        if file.stamp_now() != before:
            raise UserError(CUT_SHORT)
        if broken := mapped.table.broken:
            spool.add("refused", pa.table(list(zip(*broken, strict=True)), schema=_REFUSED))
        facts: Facts = {}
        if "unplaced" in spool.schemas:
            facts["named_searches"] = named_searches.place(
                ws, con, file, spool.read("unplaced"), partial(_keep, spool, name)
            )
        facts |= _account(con, folder, file, spool)
        stored = pieces.store(folder, spool, sorted(spool.schemas.keys() - {"refused", "unplaced"}))
    facts["unread"] = unread
    facts["rows"] = sum(piece["rows"] for piece in stored.values()) + facts["suppressed"] + facts["rejected"]
    facts["skipped"] = max(mapped.table.rows + len(broken) - facts["rows"], 0)
    facts["user_column"] = mapped.columns.get(
        "user_id", [f"user_id of the {source.preset or 'select'} setting"]
    )[0]
    if name in EVENTS and stored:
        facts |= {"days": stored, "span": pieces.span(stored)}
    return facts


def _keep(spool: Spool, name: str, rows: pa.Table) -> None:
    """Sort rows into the refused, the ad events that still lack their user or time, and their days."""
    if rows["reason"].null_count < len(rows):
        spool.add("refused", rows.select(_REFUSED.names).filter(rows["reason"].is_valid()).cast(_REFUSED))
        rows = rows.filter(rows["reason"].is_null())
    if name in EVENTS and (rows["user_id"].null_count or rows["ts"].null_count):
        lacking = pc.or_(rows["user_id"].is_null(), rows["ts"].is_null())
        spool.add("unplaced", rows.select([*FIELDS[name], "line"]).filter(lacking))
        rows = rows.filter(pc.invert(lacking))
    pieces.add_by_day(spool, rows.select(FIELDS[name]))


def _account(con: Connection, folder: Path, file: SourceFile, spool: Spool) -> Facts:
    """Write the rejects, and count them and the suppressed rows."""
    if "refused" not in spool.schemas:
        return {"suppressed": 0, "rejected": 0, "reasons": {}}
    con.register("refused_rows", spool.read("refused"))
    con.execute("CREATE OR REPLACE TEMP TABLE refused AS FROM refused_rows")
    rejected = database.write_parquet(con, folder / "rejects.parquet", "sources/rejects", file=file.name)
    counts = con.execute(
        "SELECT reason, count(*), min(line) FROM refused GROUP BY ALL ORDER BY 2 DESC, 1"
    ).fetchall()
    return {
        "suppressed": sum(count for reason, count, _ in counts if reason == "suppressed"),
        "rejected": rejected,
        "reasons": {reason: count for reason, count, _ in counts if reason != "suppressed"},
        "first_lines": {reason: line for reason, _, line in counts},
    }
