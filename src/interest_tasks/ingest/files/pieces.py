"""Sort a file's accepted rows into a Parquet piece a day, and describe the pieces."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from interest_tasks import threads
from interest_tasks.ingest.artifacts import FileVersion, PieceFacts, Span, Summary
from interest_tasks.ingest.files.digests import summarise
from interest_tasks.ingest.files.file_versions import Piece
from interest_tasks.ingest.files.spool import Spool
from interest_tasks.storage import database
from interest_tasks.storage.scans import scan_outside
from interest_tasks.storage.workspace import Workspace

_THIN_SHARE = 0.01


class Extent(NamedTuple):
    """A day's rows, whether or not they are stored."""

    rows: int
    first: str
    last: str


def add_by_day(spool: Spool, rows: pa.Table) -> None:
    """Add rows to the part for their UTC day. Rows with no time all go to one."""
    if "ts" not in rows.column_names:
        spool.add("all", rows)
    elif len(rows):
        days = rows["ts"].to_numpy().astype("datetime64[D]")
        if (days[1:] < days[:-1]).any():
            order = np.argsort(days, kind="stable")
            days, rows = days[order], rows.take(order)
        for start, end in pairwise([0, *np.flatnonzero(days[1:] != days[:-1]) + 1, len(days)]):
            spool.add(str(days[start]), rows[start:end])


def store(folder: Path, spool: Spool, parts: list[str]) -> dict[str, Summary]:
    """Write each of these parts of the spool as a Parquet file, and describe it."""
    return dict(zip(parts, threads.each(partial(_store, folder, spool), parts, threads.FEW), strict=True))


def span(days: Mapping[str, PieceFacts | Extent]) -> Span:
    """The time that a file covers. Thin days at either end are stragglers, and do not stretch it."""
    most = max(piece.rows for piece in days.values())
    full = [piece for piece in days.values() if piece.rows >= _THIN_SHARE * most]
    return full[0].first, full[-1].last


def select(ws: Workspace, pieces: Sequence[Piece], columns: Sequence[str]) -> str:
    """A SELECT of the pieces' rows that no correction has replaced."""
    return scan_outside({f"{ws.location}/{piece.path}": piece.replaced for piece in pieces}, columns)


def digest_now(ws: Workspace, version: FileVersion, day: str) -> str:
    """The digest of a stored piece as it is now: an erasure rewrites the file but not its facts."""
    with ws.fs.open(f"{ws.root}/{version.folder}/{day}.parquet", "rb") as stored:
        return summarise(pq.ParquetFile(stored).iter_batches()).digest


def _store(folder: Path, spool: Spool, part: str) -> Summary:
    database.write_batches(folder / f"{part}.parquet", spool.read(part))
    return summarise(spool.read(part))
