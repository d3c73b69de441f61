"""In-memory DuckDB over a workspace's Parquet files, and the queries under `sql/`."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import cache
from pathlib import Path

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from interest_tasks import threads
from interest_tasks.resources import ROOT
from interest_tasks.storage import scratch
from interest_tasks.storage.artifacts import Manifest
from interest_tasks.storage.workspace import Workspace

Connection = duckdb.DuckDBPyConnection
ROW_GROUP = 32_768
"""Small row groups let a shard skip the other shards' rows in a file that is sorted by user."""
_REPETITIVE = ["user_id", "location", "ad_id", "page", "position", "day", "open_on", "event"]
_ENCODINGS = {
    ("ts", pa.timestamp("us")): "DELTA_BINARY_PACKED",
    ("clicked_at", pa.timestamp("us")): "DELTA_BINARY_PACKED",
    ("bucket", pa.int16()): "DELTA_BINARY_PACKED",
    # Not for all text: Arrow cannot read it back as a dictionary.
    ("query", pa.string()): "DELTA_LENGTH_BYTE_ARRAY",
    ("search_id", pa.string()): "DELTA_LENGTH_BYTE_ARRAY",
}
_FILTERED_ON = ["ts", "bucket", "open_on"]


@contextmanager
def connect(ws: Workspace | None = None) -> Iterator[Connection]:
    """A private database in UTC. It gets half a task's memory, and spills the rest to a scratch folder."""
    with scratch.folder() as spill:
        config: dict = {"autoinstall_known_extensions": False, "temp_directory": str(spill)}
        if ws:
            config["memory_limit"] = f"{ws.settings.task_memory // 2}B"
        config["threads"] = threads.affordable(ws.settings.task_memory if ws else None)
        with (
            ws.explaining_losses() if ws else nullcontext(),
            _as_os_errors(),
            duckdb.connect(config=config) as con,
        ):
            con.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
            if ws and not ws.is_local:
                con.register_filesystem(ws.fs)
            yield con


@contextmanager
def _as_os_errors() -> Iterator[None]:
    """A full disk or a lost store is the same error whichever library meets it."""
    try:
        yield
    except duckdb.IOException as error:
        raise OSError(str(error)) from None


@cache
def sql(name: str) -> str:
    """The text of `sql/<name>.sql`."""
    return (ROOT / "sql" / f"{name}.sql").read_text(encoding="utf-8").strip().removesuffix(";")


def query(con: Connection, name: str, **params: object) -> duckdb.DuckDBPyRelation:
    """A SQL file's rows. Fetch them with `.to_arrow_table()`, `.df()` or `.fetchall()`."""
    return con.sql(sql(name), params=params)


def create_table(con: Connection, table: str, name: str, **params: object) -> None:
    """Keep a SQL file's rows for later queries."""
    con.execute(f"CREATE OR REPLACE TEMP TABLE {table} AS {sql(name)}", params)


def copy_rows(con: Connection, table: str, rows: Iterable[pa.RecordBatch]) -> None:
    """Keep a stream of rows, which can be read only once, for several queries."""
    con.register(f"{table}_stream", rows)
    con.execute(f"CREATE OR REPLACE TEMP TABLE {table} AS FROM {table}_stream")


def create_view(con: Connection, view: str, name: str) -> None:
    """Name a SQL file's rows, without running it yet."""
    con.execute(f"CREATE OR REPLACE VIEW {view} AS {sql(name)}")


def write_parquet(con: Connection, target: Path, name: str, **params: object) -> int:
    """Stream a SQL file's rows to a Parquet file, and count them."""
    options = f"FORMAT parquet, COMPRESSION zstd, COMPRESSION_LEVEL 1, ROW_GROUP_SIZE {ROW_GROUP}"
    statement = f"COPY ({sql(name)}\n) TO $target ({options})"
    return con.execute(statement, {**params, "target": str(target)}).fetchall()[0][0]


def write_parts(con: Connection, folder: Path, column: str, name: str, **params: object) -> None:
    """Stream a SQL file's rows to Parquet files in `folder/COLUMN=VALUE/`, in no order."""
    statement = f"COPY ({sql(name)}\n) TO $target (FORMAT parquet, PARTITION_BY {column})"
    con.execute(statement, {**params, "target": str(folder)})


def parquet_writer(
    target: Path, schema: pa.Schema, statistics: bool = False, by_user: bool = False
) -> pq.ParquetWriter:
    """For Arrow's rows, in half the bytes of Parquet's defaults.

    Dictionaries and, unless asked for, `statistics` cost time, so only the columns that gain have them.
    `user_id` does not gain in rows that are sorted `by_user`.
    """
    encodings = {
        one.name: _ENCODINGS[one.name, one.type] for one in schema if (one.name, one.type) in _ENCODINGS
    }
    return pq.ParquetWriter(
        target,
        schema,
        compression="zstd",
        compression_level={"query": 3},
        use_dictionary=[name for name in _REPETITIVE if not (by_user and name == "user_id")],
        column_encoding=encodings,
        write_statistics=statistics or _FILTERED_ON,
    )


def write_batches(target: Path, rows: pa.RecordBatchReader, statistics: bool = False) -> None:
    """Each batch is a row group."""
    with parquet_writer(target, rows.schema, statistics) as file:
        for batch in rows:
            file.write_batch(batch)


def write_table(target: Path, table: pa.Table) -> None:
    with parquet_writer(target, table.schema) as file:
        file.write_table(table)


def view_parquet(con: Connection, view: str, urls: Sequence[str]) -> None:
    """Show Parquet files with the same columns as one view."""
    con.read_parquet(list(urls), hive_partitioning=False).create_view(view)


def view_files(ws: Workspace, con: Connection, manifest: Manifest) -> None:
    """Show each of a commit's Parquet files as a view of the same name."""
    for file in manifest.files:
        if file.endswith(".parquet"):
            view_parquet(con, file.removesuffix(".parquet"), [ws.url(manifest, file)])


def read_parquet(ws: Workspace, manifest: Manifest, name: str, columns: list[str] | None = None) -> pa.Table:
    """A committed file as an Arrow table, in its stored order."""
    path = f"{ws.root}/{manifest.folder}/{name}"
    with ws.explaining_losses(), pq.ParquetFile(path, filesystem=None if ws.is_local else ws.fs) as file:
        return file.read(columns)
