"""A Delta table, as a part for each data file that its log lists now. A data file never changes."""

import json
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import date, datetime, timedelta
from functools import partial
from typing import Any
from urllib.parse import unquote

import fsspec
import pyarrow as pa
import pyarrow.dataset as ds
from fsspec.implementations.local import LocalFileSystem
from pyarrow import fs as arrow_fs

from interest_tasks.errors import UserError
from interest_tasks.ingest.discovery import SourceFile, TablePart
from interest_tasks.ingest.formats import partitions
from interest_tasks.ingest.formats.parquet import typed_table
from interest_tasks.ingest.formats.table import Table
from interest_tasks.ingest.sources import LOGS
from interest_tasks.ingest.warehouses.columns import time_column
from interest_tasks.settings.logs import Source
from interest_tasks.storage.artifacts import fingerprint

_DAY = timedelta(days=1)
_BATCH_ROWS = 8_192
_Batches = Callable[[list[str]], Iterable[pa.RecordBatch]]


def parts(folder: SourceFile, name: str, source: Source) -> list[TablePart]:
    """The parts of the table's latest version. Where its files cannot be read one by one, it is one part."""
    try:
        from deltalake import DeltaTable
    except ImportError:
        raise UserError(
            f"{folder.name} is a Delta table, which needs an extra: pip install 'interest-tasks[delta]'"
        ) from None
    is_local = isinstance(folder.fs, LocalFileSystem)
    url = folder.path if is_local else folder.fs.unstrip_protocol(folder.path)
    with _explained(f"Cannot read the Delta table {folder.name}"):
        delta = DeltaTable(url, storage_options=None if is_local else _login(folder.fs))
        schema = pa.schema(delta.schema().to_arrow())
        # The rows of one catalog entry may be in several files.
        files = _files(delta, folder) if name in LOGS else []
        if not files:
            whole = partial(_table, schema, partial(_scan, delta))
            stamp = fingerprint([delta.metadata().id, delta.version()])
            return [TablePart(name=folder.name, stamp=stamp, rows=delta.count(), table=whole)]
    column, shape = time_column(schema.names, name, source), str(schema)
    return [
        TablePart(
            path=fragment.path,
            name=f"{folder.name}/{fragment.path}",
            stamp=fingerprint([shape, entry["size_bytes"], entry["modification_time"]]),
            days=_days(entry, column, source, fragment.path),
            rows=entry["num_records"] or 0,
            table=partial(_table, schema, partial(_read_file, fragment, schema)),
        )
        for fragment, entry in files
    ]


def _files(delta: Any, folder: SourceFile) -> list[tuple[ds.Fragment, dict[str, Any]]]:
    """Each data file, with its entry in the log. None with deletion vectors, mapped columns or outside files."""
    from deltalake.exceptions import DeltaProtocolError

    entries = {unquote(one["path"]): one for one in pa.table(delta.get_add_actions(flatten=True)).to_pylist()}
    if any(":/" in path or path.startswith("/") for path in entries):
        return []
    is_local = isinstance(folder.fs, LocalFileSystem)
    store = (
        arrow_fs.LocalFileSystem() if is_local else arrow_fs.PyFileSystem(arrow_fs.FSSpecHandler(folder.fs))
    )
    try:
        dataset = delta.to_pyarrow_dataset(
            filesystem=arrow_fs.SubTreeFileSystem(folder.path, store),
            parquet_read_options=ds.ParquetReadOptions(coerce_int96_timestamp_unit="us"),
        )
    except DeltaProtocolError:
        return []
    return [(fragment, entries[fragment.path]) for fragment in dataset.get_fragments()]


def _days(entry: dict[str, Any], column: str | None, source: Source, path: str) -> tuple[date, date]:
    """The UTC days that a file's rows lie within, by the log's statistics or else by its partition."""
    ends = [entry.get(f"{end}.{column}") or entry.get(f"partition.{column}") for end in ("min", "max")]
    is_utc = isinstance(ends[0], datetime) and (ends[0].tzinfo or source.timezone == "UTC")
    margin = timedelta(0) if is_utc else _DAY
    with suppress(ValueError, OverflowError):
        if not entry.get(f"null_count.{column}"):
            first, last = (datetime.strptime(str(end)[:10], "%Y-%m-%d").date() for end in ends)
            return first - margin, last + margin
    with suppress(OverflowError):
        if not ends[0] and (day := partitions.day_of(SourceFile(None, path, path, ""))):
            return day - _DAY, day + _DAY
    return date.min, date.max


def _read_file(fragment: ds.Fragment, schema: pa.Schema, columns: list[str]) -> Iterable[pa.RecordBatch]:
    """With the table's types and partition values, and holding one batch at a time."""
    options = ds.ParquetFragmentScanOptions(use_buffered_stream=True, buffer_size=2**20, pre_buffer=False)
    return fragment.to_batches(
        schema,
        columns,
        None,
        _BATCH_ROWS,
        batch_readahead=0,
        fragment_scan_options=options,
        use_threads=False,
    )


def _scan(delta: Any, columns: list[str]) -> Iterable[pa.RecordBatch]:
    return pa.RecordBatchReader.from_stream(delta.scan(columns))


def _table(schema: pa.Schema, read: _Batches) -> Table:
    def batches(paths: list[tuple[str, ...]]) -> Iterator[pa.RecordBatch]:
        columns = list(dict.fromkeys(path[0] for path in paths))
        wanted = pa.schema(schema.field(column).with_nullable(True) for column in columns)
        with _explained("the Delta table cannot be read"):
            for batch in read(columns):
                yield batch.select(columns).cast(wanted)

    return typed_table(schema, batches)


def _login(fs: fsspec.AbstractFileSystem) -> dict[str, str]:
    """deltalake reads the log with a client of its own, which must log in as `fs` does."""
    given = fs.storage_options
    if "s3" in fs.protocol:
        # deltalake would add the environment's token to a Connection's keys.
        has_stray_token = "key" in given and "AWS_SESSION_TOKEN" in os.environ
        options = {
            "aws_access_key_id": given.get("key"),
            "aws_secret_access_key": given.get("secret"),
            "aws_session_token": given.get("token", "" if has_stray_token else None),
            "aws_profile": given.get("profile"),
            "aws_region": given.get("client_kwargs", {}).get("region_name"),
            "aws_endpoint_url": given.get("endpoint_url"),
            "aws_allow_http": "true",  # Only an endpoint that is given as http:// uses it.
        }
    elif isinstance(token := given.get("token"), dict):
        options = {"google_service_account_key": json.dumps(token)}
    else:
        options = {"google_service_account": token}
    return {name: value for name, value in options.items() if value is not None}


@contextmanager
def _explained(what: str) -> Iterator[None]:
    from deltalake.exceptions import DeltaError

    try:
        yield
    except FileNotFoundError:
        raise UserError(
            f"{what}: a file that its log lists has gone. After a VACUUM meanwhile, run this again."
        ) from None
    except (DeltaError, pa.ArrowException, OSError) as error:
        # Later lines quote the store's answer, which can repeat the login.
        reason = str(error).strip().partition("\n")[0]
        raise (OSError if isinstance(error, OSError) else UserError)(f"{what}: {reason}") from None
