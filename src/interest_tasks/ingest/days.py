"""Assemble a day from the pieces of every file that has rows in it, and the catalogs from their files."""

import logging
from datetime import date
from pathlib import Path

import pyarrow.parquet as pq

from interest_tasks.ingest import file_versions, inputs, workers
from interest_tasks.ingest.digests import summarise
from interest_tasks.ingest.file_versions import Piece, Pieces
from interest_tasks.ingest.pieces import select
from interest_tasks.ingest.schema import FIELDS
from interest_tasks.storage.database import write_parquet
from interest_tasks.storage.scans import scan, view_select
from interest_tasks.storage.workspace import Facts, Manifest, Workspace

log = logging.getLogger(__name__)


def assemble_day(ws: Workspace, day: date, pieces: Pieces) -> Manifest:
    return ws.commit(f"days/{day}", inputs.of_day(pieces), _write_day, ws, pieces)


def assemble_catalog(ws: Workspace, name: str) -> Manifest:
    """Later files override earlier ones entry by entry, so an ad that a later file leaves out is kept."""
    files = inputs.catalog_files(ws, name)
    urls = [ws.url(version, "all.parquet") for version in files]
    return ws.commit(f"catalogs/{name}", inputs.of_catalog(files), _write_catalog, ws, name, urls)


def _write_day(folder: Path, ws: Workspace, pieces: Pieces) -> Facts:
    return {
        name: _write_source(folder / f"{name}.parquet", ws, name, found)
        | {"spilt": file_versions.is_spilt(found)}
        for name, found in pieces.items()
    }


def _write_source(target: Path, ws: Workspace, name: str, pieces: list[Piece]) -> Facts:
    only = pieces[0].facts
    if len(pieces) == 1 and not pieces[0].replaced and only["rows"] == only["distinct"]:
        ws.fs.get_file(pieces[0].url, str(target))
        return {**only, "duplicates": 0}
    with workers.database(ws) as con:
        view_select(con, "delivered", select(pieces, FIELDS[name]))
        write_parquet(con, target, "sources/distinct_rows")
        delivered = con.execute("SELECT count(*) FROM delivered").fetchall()[0][0]
    facts = _summary(target)
    return {**facts, "duplicates": delivered - facts["rows"]}


def _write_catalog(folder: Path, ws: Workspace, name: str, urls: list[str]) -> Facts:
    with workers.database(ws) as con:
        view_select(con, "editions", scan(urls, (*FIELDS[name], "file_index")))
        target = folder / f"{name}.parquet"
        rows = write_parquet(con, target, f"sources/latest_{name}")
    log.info("%s: %s entries", name, f"{rows:,}")
    return {"rows": rows, "digest": _summary(target)["digest"]}


def _summary(path: Path) -> Facts:
    with pq.ParquetFile(path) as file:
        return summarise(file.iter_batches())
