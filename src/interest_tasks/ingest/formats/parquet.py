"""Parquet, in which rows are numbered in place of lines."""

from collections.abc import Iterable, Iterator
from functools import reduce
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from interest_tasks.errors import UserError
from interest_tasks.ingest.formats.table import Table, numbered


def open_parquet(binary: IO[bytes]) -> Table:
    """The fields of a struct are columns too, as `a.b`."""
    file = pq.ParquetFile(binary, pre_buffer=False)
    fields = {".".join(path): (path, kind) for path, kind in _fields(file.schema_arrow)}

    def read(names: list[str]) -> Iterator[pa.RecordBatch]:
        first, paths = 1, [fields[name][0] for name in names]
        for batch in file.iter_batches(16_384, columns=names, use_threads=False):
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


def _fields(fields: Iterable[pa.Field], *above: str) -> Iterator[tuple[tuple[str, ...], pa.DataType]]:
    for field in fields:
        yield (*above, field.name), field.type
        if pa.types.is_struct(field.type):
            yield from _fields(field.type, *above, field.name)


def _child(struct: pa.Array, name: str) -> pa.Array:
    return pc.struct_field(struct, [name])
