"""Parquet, in which rows are numbered in place of lines."""

from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from interest_tasks.errors import UserError
from interest_tasks.ingest.formats.parquet_pages import pages
from interest_tasks.ingest.formats.table import Table, gathered, numbered

_MOST_ROWS = 16_384
_MOST_BYTES = 2**23
"""Of a batch once it is decoded, however small it was in the file."""
_SMALL_COLUMN_BYTES = 2**25
"""A row group's column of this size is no danger even if one batch gets all of it."""
_UNKNOWN_VALUE_BYTES = 2**17
_MAX_PAGE_BYTES = 2**27
_BUFFER_BYTES = 2**20


def open_parquet(binary: IO[bytes]) -> Table:
    file = pq.ParquetFile(binary, pre_buffer=False, buffer_size=_BUFFER_BYTES)
    return typed_table(file.schema_arrow, lambda paths: _batches(binary, file, list(map(".".join, paths))))


def stored_batches(binary: IO[bytes], columns: list[str]) -> Iterator[pa.RecordBatch]:
    """Those of the columns that a file has, in upper or lower case. With none, its first counts its rows."""
    file = pq.ParquetFile(
        binary, pre_buffer=False, buffer_size=_BUFFER_BYTES, coerce_int96_timestamp_unit="us"
    )
    names, wanted = file.schema_arrow.names, {column.lower() for column in columns}
    return _batches(binary, file, [name for name in names if name.lower() in wanted] or names[:1])


def typed_table(
    schema: pa.Schema, batches: Callable[[list[tuple[str, ...]]], Iterable[pa.RecordBatch]]
) -> Table:
    """The fields of a struct are columns too, as `a.b`. `batches` is asked for that one as `("a", "b")`."""
    fields = {".".join(path): (path, kind) for path, kind in _fields(schema)}

    def read(names: list[str]) -> Iterator[pa.RecordBatch]:
        first, paths = 1, [fields[name][0] for name in names]
        for batch in gathered(batches(paths), _BUFFER_BYTES):
            try:
                batch.validate(full=True)
            except pa.ArrowInvalid:
                rows = f"{first:,} to {first + len(batch) - 1:,}"
                raise UserError(
                    f"a string in rows {rows} is not UTF-8 text. Export it again, as UTF-8."
                ) from None
            columns = [reduce(_child, inner, batch[top]) for top, *inner in paths]
            yield numbered(columns, first)
            first += len(batch)

    types = {name: kind for name, (_, kind) in fields.items()}
    groups = {name for name, kind in types.items() if pa.types.is_struct(kind)}
    return Table(list(fields), read, types=types, groups=groups)


def _batches(binary: IO[bytes], file: pq.ParquetFile, names: list[str]) -> Iterator[pa.RecordBatch]:
    """Arrow counts a batch in rows, so each row group gets as many as are sure to fit in memory."""
    leaves = [
        index
        for index, path in enumerate(file.reader.column_paths)
        if any(".".join(path[:depth]) in names for depth in range(1, len(path) + 1))
    ]
    encoded = pq.ParquetFile(
        binary, metadata=file.metadata, read_dictionary=leaves, pre_buffer=False, buffer_size=_BUFFER_BYTES
    )
    for group in range(file.num_row_groups):
        if file.metadata.row_group(group).num_rows:
            rows = min(_rows_that_fit(binary, encoded, group, leaf) for leaf in leaves)
            yield from file.iter_batches(rows, [group], names, use_threads=False)


def _rows_that_fit(binary: IO[bytes], encoded: pq.ParquetFile, group: int, leaf: int) -> int:
    metadata = encoded.metadata.row_group(group)
    chunk = metadata.column(leaf)
    sizes = [16]  # The bytes that a value may come to, for each way in which the column stores some.
    if chunk.total_uncompressed_size > _SMALL_COLUMN_BYTES:
        for page in pages(binary, chunk):
            if page.size > _MAX_PAGE_BYTES:
                raise UserError(
                    f"its column {chunk.path_in_schema} has a page of {page.size >> 20:,} MB, and the limit is "
                    f"{_MAX_PAGE_BYTES >> 20} MB. Export it again without its huge values, or with smaller pages."
                )
            sizes.append(page.size // page.values if page.values else 0)
    # A value stored as a change to the one before, or as a place in a dictionary, takes next to no room.
    if "DELTA_BYTE_ARRAY" in chunk.encodings:
        sizes.append(min(chunk.total_uncompressed_size, _UNKNOWN_VALUE_BYTES))
    if chunk.physical_type == "BYTE_ARRAY" and {"RLE_DICTIONARY", "PLAIN_DICTIONARY"} & set(chunk.encodings):
        sizes.append(_longest_in_dictionary(encoded, group, leaf))
    values_a_row = max(chunk.num_values / metadata.num_rows, 1)
    return max(1, min(_MOST_ROWS, int(_MOST_BYTES / (max(sizes) * values_a_row))))


def _longest_in_dictionary(encoded: pq.ParquetFile, group: int, leaf: int) -> int:
    """The first row that has a value comes with the whole dictionary."""
    rows = 1
    for batch in encoded.reader.iter_batches(rows, [group], [leaf], use_threads=False):
        values = batch.column(0)
        while values.type.num_fields:
            values = (
                values.field(values.type.num_fields - 1) if pa.types.is_struct(values.type) else values.values
            )
        if not pa.types.is_dictionary(values.type):
            return _UNKNOWN_VALUE_BYTES
        if len(values.dictionary):
            return pc.max(pc.binary_length(values.dictionary)).as_py()
        encoded.reader.set_batch_size(rows := min(2 * rows, _MOST_ROWS))
    return 0


def _fields(fields: Iterable[pa.Field], *above: str) -> Iterator[tuple[tuple[str, ...], pa.DataType]]:
    for field in fields:
        yield (*above, field.name), field.type
        if pa.types.is_struct(field.type):
            yield from _fields(field.type, *above, field.name)


def _child(struct: pa.Array, name: str) -> pa.Array:
    return pc.struct_field(struct, [name])
