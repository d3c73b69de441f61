import gzip
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest


@pytest.fixture
def traces():
    """A function that lists the files under a folder whose decompressed content holds any of some texts."""

    def content(path):
        raw = path.read_bytes()
        if raw.startswith(b"\x1f\x8b"):
            return gzip.decompress(raw)
        if not raw.startswith(b"PAR1"):
            return raw
        # The raw bytes show the statistics, and an uncompressed copy shows the values, however nested.
        plain = pa.BufferOutputStream()
        pq.write_table(pq.ParquetFile(path).read(), plain, compression="none", use_dictionary=False)
        return raw + plain.getvalue().to_pybytes()

    def search(folder, *texts):
        files = {path: content(path) for path in Path(folder).rglob("*") if path.is_file()}
        found = (path for path, data in files.items() if any(text.encode() in data for text in texts))
        return sorted(str(path.relative_to(folder)) for path in found)

    return search
