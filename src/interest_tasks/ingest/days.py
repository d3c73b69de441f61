"""Assemble a day from the pieces of every file that has rows in it, and the catalogs from their files."""

import logging
from datetime import date
from pathlib import Path

import pyarrow.parquet as pq

from interest_tasks.ingest import inputs, people, workers
from interest_tasks.ingest.artifacts import CATALOG, DAY, CatalogFacts, SourceDay, StoredDay, Summary
from interest_tasks.ingest.files import file_versions
from interest_tasks.ingest.files.digests import summarise
from interest_tasks.ingest.files.file_versions import Piece, Pieces
from interest_tasks.ingest.files.pieces import select
from interest_tasks.ingest.sources import KINDS
from interest_tasks.storage.artifacts import Manifest
from interest_tasks.storage.database import write_parquet
from interest_tasks.storage.scans import scan, view_select
from interest_tasks.storage.workspace import Workspace

log = logging.getLogger(__name__)


def assemble_day(ws: Workspace, day: date, pieces: Pieces) -> StoredDay:
    return ws.commit(DAY.at(day), inputs.of_day(pieces), _write_day, ws, pieces)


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


def _write_day(folder: Path, ws: Workspace, pieces: Pieces) -> dict[str, SourceDay]:
    return {name: _write_source(folder / f"{name}.parquet", ws, name, own) for name, own in pieces.items()}


def _write_source(target: Path, ws: Workspace, name: str, pieces: list[Piece]) -> SourceDay:
    only, spilt = pieces[0].facts, file_versions.is_spilt(pieces)
    is_sorted = name == "events"  # Sessionizing sorts the other logs.
    if not is_sorted and len(pieces) == 1 and not pieces[0].replaced and only.rows == only.distinct:
        ws.fs.get_file(pieces[0].url, str(target))
        return SourceDay(**dict(only), duplicates=0, spilt=spilt)
    with workers.database(ws) as con:
        view_select(con, "delivered", select(pieces, KINDS[name].fields))
        write_parquet(con, target, "ingest/day_events" if is_sorted else "ingest/distinct_rows")
        delivered = len(con.view("delivered"))
    facts = _summary(target)
    return SourceDay(**dict(facts), duplicates=delivered - facts.rows, spilt=spilt)


def _write_catalog(folder: Path, ws: Workspace, name: str, urls: list[str]) -> CatalogFacts:
    with workers.database(ws) as con:
        view_select(con, "editions", scan(urls, (*KINDS[name].fields, "file_index")))
        target = folder / f"{name}.parquet"
        rows = write_parquet(con, target, f"ingest/latest_{name}")
    log.info("%s: %s entries", name, f"{rows:,}")
    return CatalogFacts(rows=rows, digest=_summary(target).digest)


def _summary(path: Path) -> Summary:
    with pq.ParquetFile(path) as file:
        return summarise(file.iter_batches())
