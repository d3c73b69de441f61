"""Read one version of one file into the workspace: a piece for each day in it, and its rejects."""

import logging
import shutil
from pathlib import Path
from typing import Any

import pyarrow as pa

from interest_tasks.database import Connection, connect, query, write_parquet
from interest_tasks.errors import UserError
from interest_tasks.logs import store
from interest_tasks.logs.discovery import SourceFile
from interest_tasks.logs.mapping import checked
from interest_tasks.logs.reading import CUT_SHORT
from interest_tasks.logs.schema import EVENTS, FIELDS, create_view, literal, scan
from interest_tasks.privacy import suppression
from interest_tasks.settings.logs import Source
from interest_tasks.workspace import Facts, Manifest, Workspace, fingerprint

log = logging.getLogger(__name__)

STAGE = 1
_NULL_PART = "__HIVE_DEFAULT_PARTITION__"
NOTHING: Facts = {"rows": 0, "skipped": 0, "suppressed": 0, "rejected": 0, "days": {}, "span": None}
"""The facts of a version with no rows."""


def reading_of(source: Source) -> str:
    """Changes with whatever changes how a file is understood."""
    return fingerprint(
        [STAGE, source.model_dump(exclude={"path", "max_rejected_share"}, exclude_defaults=True)]
    )


def is_read(file: SourceFile, source: Source, history: list[Manifest]) -> bool:
    latest = history[-1].facts if history else {}
    return latest.get("stamp") == file.stamp and latest["reading"] in (reading_of(source), "dropped")


def key_of(name: str, url: str, number: int | None = None) -> str:
    folder = f"files/{name}/{fingerprint(url)}"
    return folder if number is None else f"{folder}/{number:08d}"


def read_file(ws: Workspace, name: str, file: SourceFile) -> None:
    """Store a file as its next version. Read again under new settings, it keeps its number."""
    source = store.sources(ws)[name]
    history = ws.manifests(key_of(name, file.url))
    if is_read(file, source, history):
        return
    number = int(history[-1].key[-8:]) + (history[-1].facts["stamp"] != file.stamp) if history else 1
    identity = {"file": file.url, "stamp": file.stamp, "reading": reading_of(source)}
    try:
        version = ws.commit(key_of(name, file.url, number), identity, _write, ws, name, file, identity)
    except UserError as error:
        raise UserError(f"Cannot load {file.url}: {error}") from None
    facts = version.facts
    log.info("Read %s: %s rows, %s rejected", file.url, f"{facts['rows']:,}", f"{facts['rejected']:,}")
    for reason, count in facts["reasons"].items():
        log.warning("  %s: %s", reason, f"{count:,}")
    for older in history:
        spans = store.replaced_spans(older, [version])
        is_spent = name in EVENTS and all(store.is_within(day, spans) for day in older.facts["days"].values())
        if older.key != version.key and is_spent and (spans or not older.facts["span"]):
            # Only the manifest: a task may be reading the files, which garbage collection takes later.
            ws.fs.rm(f"{ws.root}/manifests/{older.key}.json")


def _write(folder: Path, ws: Workspace, name: str, file: SourceFile, identity: Facts) -> Facts:
    source, parts = store.sources(ws)[name], folder / "parts"
    with connect(ws) as con:
        suppression.attach(ws, con)
        with checked(con, file, name, source) as table:
            columns = ", ".join(f'"{field}"' for field in FIELDS[name])
            con.execute("SET preserve_insertion_order = false; SET partitioned_write_max_open_files = 400")
            con.execute(
                f"COPY (SELECT {columns}, line, reason, part FROM checked) TO $parts "
                "(FORMAT parquet, PARTITION_BY (part), ROW_GROUP_SIZE 65536)",
                {"parts": str(parts)},
            )
        if file.has_changed():
            raise UserError(CUT_SHORT)
        found = {
            part.name.removeprefix("part="): sorted(map(str, part.iterdir())) for part in parts.glob("*")
        }
        facts = _account(con, folder, file, found.pop(_NULL_PART, []), table.broken)
        days = {part: _keep_piece(con, folder, name, part, paths) for part, paths in sorted(found.items())}
        shutil.rmtree(parts, ignore_errors=True)
        accepted = sum(piece["rows"] for piece in days.values())
        facts["rows"] = accepted + facts["suppressed"] + facts["rejected"]
        facts["skipped"] = max(table.rows + len(table.broken) - facts["rows"], 0)
        _refuse_if_mostly_rejected(facts, name, source)
        if name in EVENTS and days:
            create_view(con, "piece", scan([str(folder / f"{day}.parquet") for day in days], ["ts"]))
            first, last, bulk_from = query(con, "sources/file_span").fetchall()[0]
            facts |= {"days": days, "span": [first, last], "bulk_from": bulk_from}
    return {**NOTHING, **identity, **facts, "named_day": file.named_day}


def _account(
    con: Connection, folder: Path, file: SourceFile, paths: list[str], broken: list[tuple[int, str]]
) -> Facts:
    """Write the rejects, and count them and the suppressed rows."""
    if not paths and not broken:
        return {"suppressed": 0, "rejected": 0, "reasons": {}}
    con.register(
        "broken", pa.table({"line": [line for line, _ in broken], "reason": [why for _, why in broken]})
    )
    create_view(con, "refused", f"{scan(paths, ['line', 'reason'])} UNION ALL FROM broken")
    rejected = write_parquet(con, folder / "rejects.parquet", "sources/rejects", file=file.url)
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
    create_view(con, "piece", scan([str(path)], FIELDS[name]))
    summary = query(con, "sources/piece_summary")
    return dict(zip(summary.columns, summary.fetchall()[0], strict=True))


def _refuse_if_mostly_rejected(facts: Facts, name: str, source: Source) -> None:
    if facts["rejected"] <= source.max_rejected_share * facts["rows"]:
        return
    reason = next(iter(facts["reasons"]))
    raise UserError(
        f'{facts["rejected"]:,} of its {facts["rows"]:,} rows are rejected, most often for "{reason}" '
        f"(first on line {facts['first_lines'][reason]}). Correct the file or [sources.{name}], "
        f"or raise sources.{name}.max_rejected_share."
    )
