"""Read one version of one file into the workspace: a piece for each day in it, and its rejects."""

import logging
import shutil
from pathlib import Path
from typing import Any

import pyarrow as pa

from interest_tasks.database import Connection, query, write_parquet
from interest_tasks.errors import UserError
from interest_tasks.logs import store, times, workers
from interest_tasks.logs.discovery import SourceFile
from interest_tasks.logs.mapping import checked, settle_time_format
from interest_tasks.logs.schema import EVENTS, FIELDS, literal, scan, view_select
from interest_tasks.logs.table import CUT_SHORT
from interest_tasks.privacy import suppression
from interest_tasks.settings.logs import Source
from interest_tasks.workspace import Facts, Workspace

log = logging.getLogger(__name__)

_ADVICE = {
    "time not understood": "Give the times' format in the setting sources.{}.time_format",
    times.AMBIGUOUS: "Correct the setting sources.{}.time_format",
    "no user id": "Name a column that every row fills in the setting sources.{}.columns.user_id",
    "no time": "Name a column that every row fills in the setting sources.{}.columns.ts",
    "id rounded by a spreadsheet": "Export the file again, with its ids as text",
}
_NULL_PART = "__HIVE_DEFAULT_PARTITION__"


def read_file(ws: Workspace, name: str, file: SourceFile) -> None:
    """Store a file as its next version. Read again under new settings, it keeps its number."""
    source = store.sources(ws)[name]
    history = ws.manifests(store.key_of(name, file.name))
    if store.is_read(file, source, history):
        return
    number = store.number_of(history) + (not history or history[-1].facts["stamp"] != file.stamp)
    identity = {"file": file.name, "day": file.day, "stamp": file.stamp, "reading": store.reading_of(source)}
    version = ws.commit(store.key_of(name, file.name, number), identity, _write, ws, name, file, identity)
    facts = version.facts
    others = "".join(
        f", {facts[kind]:,} {kind}" for kind in ("rejected", "suppressed", "skipped") if facts[kind]
    )
    log.info("Read %s from %s: %s rows%s", name, file.name, f"{facts['rows'] + facts['skipped']:,}", others)
    for reason, count in facts["reasons"].items():
        log.warning("  %s: %s, first on line %s", reason, f"{count:,}", facts["first_lines"][reason])
    for field, count in facts["unread"].items():
        log.warning("  %s is not a number, and is left empty, in %s rows", field, f"{count:,}")
    for older in history:
        if name in EVENTS and older.key != version.key and not store.surviving_days(older, [version]):
            store.unlist(ws, older)


def _write(folder: Path, ws: Workspace, name: str, file: SourceFile, identity: Facts) -> Facts:
    source = store.sources(ws)[name]
    with workers.database(ws) as con:
        suppression.attach(ws, con)
        facts = _split(con, folder, name, file, source)
        if (settled := settle_time_format(con, [file], name, source, facts)) != source:
            for path in folder.iterdir():
                path.unlink()
            facts = _split(con, folder, name, file, settled)
    refuse_if_mostly_rejected(facts, name, source)
    return {**store.NOTHING, **identity, **facts}


def _split(con: Connection, folder: Path, name: str, file: SourceFile, source: Source) -> Facts:
    """Stream the file into a piece a day, and account for every row."""
    parts, columns = folder / "parts", ", ".join(f'"{field}"' for field in FIELDS[name])
    before = file.stamp_now()
    with checked(con, file, name, source) as mapped:
        con.execute("SET preserve_insertion_order = false; SET partitioned_write_max_open_files = 400")
        con.execute(
            f"COPY (SELECT {columns}, if(part IS NULL, line, NULL) AS line, reason, unread, part "
            "FROM checked) TO $parts (FORMAT parquet, PARTITION_BY (part), ROW_GROUP_SIZE 65536)",
            {"parts": str(parts)},
        )
    if file.stamp_now() != before:
        raise UserError(CUT_SHORT)
    found = {part.name.removeprefix("part="): sorted(map(str, part.iterdir())) for part in parts.glob("*")}
    facts = _account(con, folder, file, found.pop(_NULL_PART, []), mapped.table.broken)
    accepted = scan([path for paths in found.values() for path in paths], ["unread"])
    facts["unread"] = dict(
        con.execute(f"SELECT unread, count(*) FROM ({accepted}) WHERE unread > '' GROUP BY 1").fetchall()
    )
    pieces = {part: _keep_piece(con, folder, name, part, paths) for part, paths in sorted(found.items())}
    shutil.rmtree(parts, ignore_errors=True)
    facts["rows"] = sum(piece["rows"] for piece in pieces.values()) + facts["suppressed"] + facts["rejected"]
    facts["skipped"] = max(mapped.table.rows + len(mapped.table.broken) - facts["rows"], 0)
    facts["user_column"] = mapped.columns.get(
        "user_id", [f"user_id of the {source.preset or 'select'} setting"]
    )[0]
    if name in EVENTS and pieces:
        view_select(con, "piece", scan([str(folder / f"{day}.parquet") for day in pieces], ["ts"]))
        first, last, bulk_from = query(con, "sources/file_span").fetchall()[0]
        facts |= {"days": pieces, "span": [first, last], "bulk_from": bulk_from}
    return facts


def _account(
    con: Connection, folder: Path, file: SourceFile, paths: list[str], broken: list[tuple[int, str]]
) -> Facts:
    """Write the rejects, and count them and the suppressed rows."""
    if not paths and not broken:
        return {"suppressed": 0, "rejected": 0, "reasons": {}}
    con.register(
        "broken", pa.table({"line": [line for line, _ in broken], "reason": [why for _, why in broken]})
    )
    view_select(con, "refused", f"{scan(paths, ['line', 'reason'])} UNION ALL FROM broken")
    rejected = write_parquet(con, folder / "rejects.parquet", "sources/rejects", file=file.name)
    counts = con.execute(
        "SELECT reason, count(*), min(line) FROM refused GROUP BY ALL ORDER BY 2 DESC, 1"
    ).fetchall()
    return {
        "suppressed": sum(count for reason, count, _ in counts if reason == "suppressed"),
        "rejected": rejected,
        "reasons": {reason: count for reason, count, _ in counts if reason != "suppressed"},
        "first_lines": {reason: line for reason, _, line in counts},
    }


def _keep_piece(con: Connection, folder: Path, name: str, part: str, paths: list[str]) -> dict[str, Any]:
    target = folder / f"{part}.parquet"
    if len(paths) == 1:
        Path(paths[0]).rename(target)
    else:
        con.execute(f"COPY ({scan(paths, FIELDS[name])}) TO {literal(target)}")
    if name not in EVENTS:
        return {"rows": con.execute("SELECT count(*) FROM read_parquet($1)", [str(target)]).fetchall()[0][0]}
    return summarise(con, target, name)


def summarise(con: Connection, path: Path, name: str) -> Facts:
    view_select(con, "piece", scan([str(path)], FIELDS[name]))
    summary = query(con, "sources/piece_summary")
    return dict(zip(summary.columns, summary.fetchall()[0], strict=True))


def refuse_if_mostly_rejected(facts: Facts, name: str, source: Source) -> None:
    if facts["rejected"] <= source.max_rejected_share * facts["rows"]:
        return
    reason = next(iter(facts["reasons"]))
    advice = _ADVICE.get(reason, "Correct the file or [sources.{}]").format(name)
    raise UserError(
        f'{facts["rejected"]:,} of its {facts["rows"]:,} rows are rejected, most often for "{reason}" '
        f"(first on line {facts['first_lines'][reason]}). {advice}, "
        f"or raise sources.{name}.max_rejected_share."
    )
