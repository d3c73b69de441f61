"""Assemble each day from the pieces of every file that has rows in it, and the catalogs from their files."""

import logging
from collections.abc import Iterable, Mapping
from datetime import date
from functools import partial
from itertools import pairwise
from pathlib import Path

import pyarrow.parquet as pq

from interest_tasks.ingest import borrowing, inputs, people, workers
from interest_tasks.ingest.artifacts import CATALOG, DAY, CatalogFacts, SourceDay, Span, StoredDay, Summary
from interest_tasks.ingest.files import digests, file_versions, pieces
from interest_tasks.ingest.files.file_versions import Piece, Pieces
from interest_tasks.ingest.sources import KINDS
from interest_tasks.storage.artifacts import Manifest, Wanted
from interest_tasks.storage.database import ROW_GROUP, query, write_batches, write_parquet
from interest_tasks.storage.scans import scan, scan_outside, view_select
from interest_tasks.storage.workspace import Workspace

log = logging.getLogger(__name__)


def assemble_days(ws: Workspace, days: Mapping[date, Pieces]) -> None:
    def assemble(shared: Workspace, batch: list[date]) -> None:
        wanted = {
            day: Wanted(DAY.at(day), inputs.of_day(days[day]), borrowing.paths(days[day])) for day in batch
        }
        shared.commit_each(wanted, partial(_write_days, shared, days))

    rows = {day: sum(one.facts.rows for own in found.values() for one in own) for day, found in days.items()}
    workers.each(ws, assemble, workers.batches(ws, rows))


def select(ws: Workspace, days: Iterable[StoredDay], name: str) -> str:
    """A SELECT of a source's rows on these days, with their duplicates."""
    files: dict[str, list[Span]] = {}
    for day in (day for day in days if name in day.facts):
        files |= day.facts[name].pieces or {f"{day.folder}/{name}.parquet": []}
    return scan_outside({f"{ws.location}/{path}": spans for path, spans in files.items()}, KINDS[name].fields)


def assemble_catalog(ws: Workspace, name: str) -> Manifest[CatalogFacts]:
    """Later files override earlier ones entry by entry, so an ad that a later file leaves out is kept."""
    read = inputs.of_catalog(ws, name)
    if name == "identities":
        earlier = [one for history in file_versions.versions(ws, name).values() for one in history[:-1]]
        stored = ws.commit(CATALOG.at(name), read, people.write_catalog, ws)
        counting = {version.key for version in inputs.catalog_files(ws, name)}
        for version in (version for version in earlier if version.key not in counting):
            file_versions.unlist(ws, version)
        return stored
    urls = [ws.url(version, "all.parquet") for version in inputs.catalog_files(ws, name)]
    return ws.commit(CATALOG.at(name), read, _write_catalog, ws, name, urls)


def _write_days(
    ws: Workspace, days: Mapping[date, Pieces], folders: dict[date, Path]
) -> dict[date, dict[str, SourceDay]]:
    return {
        day: {name: _write_source(folder, ws, name, days[day]) for name in days[day]}
        for day, folder in folders.items()
    }


def _write_source(folder: Path, ws: Workspace, name: str, found: Pieces) -> SourceDay:
    own, borrowed = found[name], borrowing.pieces(found, name)
    if borrowed and _are_apart(own):
        facts = digests.joined([piece.facts for piece in own])
        delivered = facts.rows
    else:
        with workers.database(ws, macros=False) as con:
            view_select(con, "delivered", pieces.select(ws, own, KINDS[name].fields))
            delivered = len(con.view("delivered"))
            if borrowed:
                facts = digests.summarise(query(con, "ingest/distinct_rows").to_arrow_reader(ROW_GROUP))
            else:
                rows = query(con, "ingest/day_events").to_arrow_reader(ROW_GROUP)
                write_batches(folder / f"{name}.parquet", rows, statistics=True)
                facts = _summary(folder / f"{name}.parquet")
    return SourceDay(
        **dict(facts),
        duplicates=delivered - facts.rows,
        spilt=file_versions.is_spilt(own),
        pieces=borrowed,
    )


def _are_apart(own: list[Piece]) -> bool:
    """Whether their facts alone show that every row counts, and that none comes twice."""
    times = sorted((piece.facts.first, piece.facts.last) for piece in own)
    are_whole = all(not piece.replaced and piece.facts.rows == piece.facts.distinct for piece in own)
    return are_whole and all(before[1] < after[0] for before, after in pairwise(times))


def _write_catalog(folder: Path, ws: Workspace, name: str, urls: list[str]) -> CatalogFacts:
    with workers.database(ws) as con:
        view_select(con, "editions", scan(urls, (*KINDS[name].fields, "file_index")))
        target = folder / f"{name}.parquet"
        rows = write_parquet(con, target, f"ingest/latest_{name}")
    log.info("%s: %s entries", name, f"{rows:,}")
    return CatalogFacts(rows=rows, digest=_summary(target).digest)


def _summary(path: Path) -> Summary:
    with pq.ParquetFile(path) as file:
        return digests.summarise(file.iter_batches())
