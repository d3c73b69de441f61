"""Describe rows by their content, in a way that no library's version can change.

Digests are stored and compared for years, and DuckDB's `hash()` may differ between its versions. Its `md5`
would not, but takes longer than all the rest of reading a row.
"""

from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from interest_tasks.ingest.artifacts import PieceFacts, Summary

_ROWS_AT_ONCE = 2**15
"""Few enough for the arrays to stay in the processor's cache."""
_FIRST_BYTES = np.array([2 ** (8 * count) - 1 for count in range(9)], np.uint64)
"""Masks that keep the first 0 to 8 bytes of a word."""
_NULL = np.uint64(0x9E3779B97F4A7C15)


def summarise(batches: Iterable[pa.RecordBatch]) -> Summary:
    """Count the `rows` and the `distinct` ones, and give a `digest` that does not depend on their order.

    Events also get their `first` and `last` time. Equal hashes only send rows to an exact comparison, so a
    collision loses nothing.
    """
    parts, times = [np.zeros(0, np.uint64)], []
    for batch in filter(len, batches):
        parts += [_row_hashes(batch[at : at + _ROWS_AT_ONCE]) for at in range(0, len(batch), _ROWS_AT_ONCE)]
        if "ts" in batch.column_names:
            times += pc.min_max(batch["ts"]).as_py().values()
    hashes = np.concatenate(parts)
    hashes.sort()
    return Summary(
        rows=len(hashes),
        distinct=len(hashes) - int(np.count_nonzero(hashes[1:] == hashes[:-1])),
        first=min(times).isoformat(" ", "microseconds") if times else None,
        last=max(times).isoformat(" ", "microseconds") if times else None,
        digest=f"{hashes.sum():016x}",
    )


def combined(parts: Iterable[Summary]) -> str:
    """The digest of several parts' rows together."""
    return f"{sum(int(part.digest, 16) for part in parts) % 2**64:016x}"


def joined(parts: Sequence[PieceFacts]) -> Summary:
    """The summary of pieces that have no row in common."""
    return Summary(
        rows=sum(part.rows for part in parts),
        distinct=sum(part.distinct for part in parts),
        first=min(part.first for part in parts),
        last=max(part.last for part in parts),
        digest=combined(parts),
    )


def _row_hashes(batch: pa.RecordBatch) -> np.ndarray:
    hashes = np.zeros(len(batch), np.uint64)
    for column in batch.columns:
        if column.null_count == len(column):
            values = np.full(len(column), _NULL)
        elif pa.types.is_floating(column.type):
            values = column.fill_null(0).to_numpy().view(np.uint64)
        elif pa.types.is_primitive(column.type):
            values = column.cast(pa.int64()).fill_null(0).to_numpy().view(np.uint64)
        else:
            values = _text_hashes(column.cast(pa.large_string()))
        if column.null_count:
            values = np.where(column.is_null().to_numpy(zero_copy_only=False), _NULL, values)
        hashes = _mixed(hashes + values)
    return hashes


def _text_hashes(texts: pa.Array) -> np.ndarray:
    """Start from each text's length, and mix in its bytes eight at a time."""
    _, offsets, data = texts.buffers()
    bounds = np.frombuffer(offsets, np.int64, len(texts) + 1, 8 * texts.offset)
    padded = data[bounds[0] : bounds[-1]].to_pybytes() + bytes(8)
    word_at = np.ndarray(len(padded) - 7, "<u8", padded, strides=1)
    rows, at, left = np.arange(len(texts)), bounds[:-1] - bounds[0], np.diff(bounds)
    hashes = _mixed(left.astype(np.uint64))
    while len(rows):
        hashes[rows] = _mixed(hashes[rows] + (word_at[at] & _FIRST_BYTES[np.minimum(left, 8)]))
        longer = np.flatnonzero(left > 8)
        rows, at, left = rows[longer], at[longer] + 8, left[longer] - 8
    return hashes


def _mixed(values: np.ndarray) -> np.ndarray:
    """SplitMix64's last step, in which every bit of a value affects every bit of the result."""
    values = (values ^ (values >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ (values >> 27)) * np.uint64(0x94D049BB133111EB)
    return values ^ (values >> 31)
