"""Assemble a day from the pieces of every file that has rows in it, and the catalogs from their files."""

import logging
from datetime import date
from pathlib import Path

from interest_tasks.ingest import inputs, workers
from interest_tasks.ingest.file_versions import Piece, Pieces
from interest_tasks.ingest.pieces import summarise
from interest_tasks.ingest.schema import FIELDS, literal, scan, view_select
from interest_tasks.storage.database import write_parquet
from interest_tasks.storage.workspace import Facts, Manifest, Workspace, fingerprint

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
        name: _write_source(folder / f"{name}.parquet", ws, name, found) for name, found in pieces.items()
    }


def _write_source(target: Path, ws: Workspace, name: str, pieces: list[Piece]) -> Facts:
    only = pieces[0].facts
    if len(pieces) == 1 and not pieces[0].replaced and only["rows"] == only["distinct"]:
        ws.fs.get_file(pieces[0].url, str(target))
        return {**only, "duplicates": 0}
    with workers.database(ws) as con:
        whole = [piece.url for piece in pieces if not piece.replaced]
        selects = [
            scan(whole, FIELDS[name]),
            *(_unreplaced(piece, name) for piece in pieces if piece.replaced),
        ]
        view_select(con, "delivered", " UNION ALL ".join(selects))
        write_parquet(con, target, "sources/distinct_rows")
        delivered = con.execute("SELECT count(*) FROM delivered").fetchall()[0][0]
        view_select(con, "piece", scan([str(target)], FIELDS[name]))
        facts = summarise(con)
    return {**facts, "duplicates": delivered - facts["rows"]}


def _unreplaced(piece: Piece, name: str) -> str:
    outside = (f"ts NOT BETWEEN {literal(first)} AND {literal(last)}" for first, last in piece.replaced)
    return f"{scan([piece.url], FIELDS[name])} WHERE {' AND '.join(outside)}"


def _write_catalog(folder: Path, ws: Workspace, name: str, urls: list[str]) -> Facts:
    with workers.database(ws) as con:
        view_select(con, "editions", scan(urls, (*FIELDS[name], "file_index")))
        target = folder / f"{name}.parquet"
        rows = write_parquet(con, target, f"sources/latest_{name}")
        digest = con.execute(
            "SELECT sum(hash(t))::VARCHAR FROM read_parquet($1) AS t", [str(target)]
        ).fetchall()
    log.info("%s: %s entries", name, f"{rows:,}")
    return {"rows": rows, "digest": fingerprint(digest)}
