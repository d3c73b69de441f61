"""Searching files for what should be gone."""

import gzip
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq


def traces(folder, *texts):
    """The files under a folder whose decompressed content holds any of the texts."""
    files = {path: _content(path) for path in Path(folder).rglob("*") if texts and path.is_file()}
    found = (path for path, data in files.items() if any(text.encode() in data for text in texts))
    return sorted(str(path.relative_to(folder)) for path in found)


def _content(path):
    raw = path.read_bytes()
    if raw.startswith(b"\x1f\x8b"):
        return gzip.decompress(raw)
    if not raw.startswith(b"PAR1"):
        return raw
    # The raw bytes show the statistics, and an uncompressed copy shows the values, however nested.
    plain = pa.BufferOutputStream()
    pq.write_table(pq.ParquetFile(path).read(), plain, compression="none", use_dictionary=False)
    return raw + plain.getvalue().to_pybytes()
