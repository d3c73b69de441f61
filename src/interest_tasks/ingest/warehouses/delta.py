"""A Delta table, as a part for each data file that its log lists now. A data file never changes."""

import hashlib
import json
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import partial
from typing import Any
from urllib.parse import unquote

import fsspec
import numpy as np
import pyarrow as pa
from fsspec.implementations.local import LocalFileSystem

from interest_tasks.errors import UserError
from interest_tasks.ingest.discovery import SourceFile, TablePart
from interest_tasks.ingest.formats import partitions
from interest_tasks.ingest.formats.parquet import stored_batches, typed_table
from interest_tasks.ingest.formats.table import Table
from interest_tasks.ingest.sources import LOGS
from interest_tasks.ingest.warehouses.columns import time_column
from interest_tasks.settings.logs import Source
from interest_tasks.storage.artifacts import fingerprint

_DAY = timedelta(days=1)
_READ_BY_FILE = {
    "columnMapping",
    "deletionVectors",
    "variantType",
    "timestampNtz",
    "v2Checkpoint",
    "vacuumProtocolCheck",
}
"""The features of a table that leave each of its files readable alone, as long as no column is mapped."""
_Batches = Callable[[list[str]], Iterable[pa.RecordBatch]]


@dataclass(frozen=True)
class _DataFile:
    path: str
    """Inside the table's folder."""
    entry: dict[str, Any]
    """What the log says of it."""
    deleted: np.ndarray
    """The numbers of the rows that a deletion vector removes."""

    @property
    def partition(self) -> dict[str, Any]:
        named = ((*key.partition("."), value) for key, value in self.entry.items())
        return {column: value for kind, _, column, value in named if kind == "partition"}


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
        column, shape = time_column(schema.names, name, source), delta.schema().to_json()
        # The rows of one catalog entry may be in several files.
        files = _files(delta, column) if name in LOGS else []
        if not files:
            whole = partial(_table, schema, partial(_scan, delta))
            stamp = fingerprint([delta.metadata().id, delta.version()])
            return [TablePart(name=folder.name, stamp=stamp, rows=delta.count(), table=whole)]
    found = []
    for file in files:
        folders = "".join(f"{key}={value}/" for key, value in file.partition.items())
        deleted = hashlib.sha256(file.deleted.tobytes()).hexdigest()
        part = TablePart(
            path=folders,
            name=f"{folder.name}/{file.path}",
            stamp=fingerprint([shape, file.entry["size_bytes"], folders, deleted]),
            days=_days(file.entry, column, source, folders),
            rows=(file.entry["num_records"] or 0) - len(file.deleted),
            table=partial(_table, schema, partial(_read_file, folder, file, schema)),
        )
        found.append(part)
    return found


def _files(delta: Any, column: str | None) -> list[_DataFile]:
    """None for a table with renamed columns, another table's files or a feature that only deltalake knows."""
    features = set(delta.protocol().reader_features or ())
    if (
        features - _READ_BY_FILE
        or delta.metadata().configuration.get("delta.columnMapping.mode", "none") != "none"
    ):
        return []
    log = pa.table(delta.get_add_actions(flatten=True))
    wanted = ("path", "size_bytes", "num_records", f"min.{column}", f"max.{column}", f"null_count.{column}")
    log = log.select([key for key in log.column_names if key in wanted or key.startswith("partition.")])
    entries = {unquote(entry["path"]): entry for entry in log.to_pylist()}
    deleted, root = {}, f"{unquote(delta.table_uri).rstrip('/')}/"
    for batch in (
        pa.RecordBatchReader.from_stream(delta.deletion_vectors()) if "deletionVectors" in features else ()
    ):
        for url, kept in zip(batch["filepath"].to_pylist(), batch["selection_vector"], strict=True):
            deleted[unquote(url).removeprefix(root)] = np.flatnonzero(
                ~kept.values.to_numpy(zero_copy_only=False)
            )
    if deleted.keys() - entries.keys() or any(":/" in path or path.startswith("/") for path in entries):
        return []
    none = np.zeros(0, np.int64)
    return [_DataFile(path, entry, deleted.get(path, none)) for path, entry in entries.items()]


def _days(entry: dict[str, Any], column: str | None, source: Source, folders: str) -> tuple[date, date]:
    """The UTC days that a file's rows lie within, by the log's statistics or else by its partition."""
    ends = [entry.get(f"{end}.{column}") or entry.get(f"partition.{column}") for end in ("min", "max")]
    is_utc = isinstance(ends[0], datetime) and (ends[0].tzinfo or source.timezone == "UTC")
    margin = timedelta(0) if is_utc else _DAY
    with suppress(OverflowError):
        with suppress(ValueError):
            first, last = (datetime.strptime(str(end)[:10], "%Y-%m-%d").date() for end in ends)
            if not entry.get(f"null_count.{column}"):
                return first - margin, last + margin
        if day := partitions.day_of(SourceFile(None, folders, "", "")):
            return day - _DAY, day + _DAY
    return date.min, date.max


def _read_file(
    folder: SourceFile, file: _DataFile, schema: pa.Schema, columns: list[str]
) -> Iterator[pa.RecordBatch]:
    """A file's rows that still count. Arrow's datasets would do this too, but read ahead without limit."""
    first = 0
    with folder.fs.open(f"{folder.path}/{file.path}", "rb") as binary:
        for batch in stored_batches(binary, columns):
            values = {name.lower(): batch[name] for name in batch.column_names}
            for name in columns:
                # A column that was added after the file was written is empty in it.
                if name in file.partition or name.lower() not in values:
                    value = pa.scalar(file.partition.get(name), schema.field(name).type)
                    values[name.lower()] = pa.repeat(value, len(batch))
            rows = pa.record_batch({name: values[name.lower()] for name in columns})
            start, end = np.searchsorted(file.deleted, [first, first + len(rows)])
            yield (
                rows.take(np.delete(np.arange(len(rows)), file.deleted[start:end] - first))
                if end > start
                else rows
            )
            first += len(rows)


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
