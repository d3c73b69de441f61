"""Sort a file's accepted rows into a Parquet piece a day, and describe the pieces."""

from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from interest_tasks import threads
from interest_tasks.ingest.spool import Spool
from interest_tasks.storage import database
from interest_tasks.storage.database import Connection
from interest_tasks.storage.workspace import Facts

_THIN_SHARE = 0.01
_BULK_SHARE = 0.9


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


def store(con: Connection, folder: Path, spool: Spool, parts: list[str]) -> dict[str, Facts]:
    """Write each part as a piece, and give each piece's facts."""
    return dict(
        zip(parts, threads.each(partial(_store, con, folder, spool), parts, threads.FEW), strict=True)
    )


def summarise(con: Connection) -> Facts:
    """The facts of the view `piece`."""
    summary = database.query(con, "sources/piece_summary")
    return dict(zip(summary.columns, summary.fetchall()[0], strict=True))


def extent(folder: Path, days: dict[str, Facts]) -> Facts:
    """The time span that a file covers, and the time from which nine tenths of its rows date."""
    # Thin days at either end are stragglers, and do not stretch the span.
    most = max(piece["rows"] for piece in days.values())
    full = [piece for piece in days.values() if piece["rows"] >= _THIN_SHARE * most]
    starts = np.cumsum([0, *(piece["rows"] for piece in days.values())])
    rank = int((1 - _BULK_SHARE) * starts[-1] + 1e-6)
    at = np.searchsorted(starts, rank, "right") - 1
    with pq.ParquetFile(folder / f"{list(days)[at]}.parquet") as file:
        moments = file.read(["ts"], use_threads=False)["ts"].to_numpy()
    bulk_from = np.partition(moments, rank - starts[at])[rank - starts[at]].item()
    return {"span": [full[0]["first"], full[-1]["last"]], "bulk_from": f"{bulk_from:%Y-%m-%d %H:%M:%S.%f}"}


def _store(shared: Connection, folder: Path, spool: Spool, part: str) -> Facts:
    schema, rows = spool.schemas[part], 0
    with database.parquet_writer(folder / f"{part}.parquet", schema) as file:
        for batch in spool.read(part):
            file.write_batch(batch, database.ROW_GROUP)
            rows += len(batch)
    if "ts" not in schema.names:
        return {"rows": rows}
    with shared.cursor() as con:
        con.register("piece", spool.read(part))
        return summarise(con)
