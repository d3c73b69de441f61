"""A small Parquet file can hold any amount of text."""

import io

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from interest_tasks.errors import UserError
from interest_tasks.ingest.formats import parquet

TEXTS = [None, None, "short", *["x" * 50_000] * 60]
WHOLE = {"use_dictionary": False, "write_batch_size": 2, "data_page_size": 10_000}


@pytest.mark.parametrize(
    ("values", "options"),
    [
        (TEXTS, {}),
        (["short"] * 5_000 + TEXTS, WHOLE),
        (TEXTS, WHOLE | {"data_page_version": "2.0", "write_page_checksum": True}),
        (TEXTS, WHOLE | {"column_encoding": "DELTA_BYTE_ARRAY"}),
        ([{"kind": 1, "text": text} for text in TEXTS], {}),
        ([[{"text": "x" * 500}] * 100] * 60, {}),
        ([[0] * 6_000] * 60, {}),
    ],
    ids=["dictionary", "plain", "version 2", "delta", "struct", "list", "numbers"],
)
def test_batches_are_small_in_bytes_however_they_were_encoded(monkeypatch, values, options):
    monkeypatch.setattr(parquet, "_MOST_BYTES", 200_000)
    monkeypatch.setattr(parquet, "_SMALL_COLUMN_BYTES", 0)
    monkeypatch.setattr(parquet, "_BUFFER_BYTES", 50_000)
    pq.write_table(pa.table({"a": values}), file := io.BytesIO(), compression="zstd", **options)
    batches = list(parquet.open_parquet(file).read(["a"]))
    assert max(batch.nbytes for batch in batches) < 300_000
    assert [value for batch in batches for value in batch[0].to_pylist()] == values


@pytest.mark.parametrize("use_dictionary", [True, False])
def test_a_page_past_the_limit_is_refused_before_it_is_unpacked(monkeypatch, use_dictionary):
    monkeypatch.setattr(parquet, "_SMALL_COLUMN_BYTES", 0)
    monkeypatch.setattr(parquet, "_MAX_PAGE_BYTES", 2**20)
    table = pa.table({"a": [f"{n:050000}" for n in range(50)]})
    pq.write_table(table, file := io.BytesIO(), use_dictionary=use_dictionary)
    with pytest.raises(UserError, match="column a has a page of 2 MB"):
        next(parquet.open_parquet(file).read(["a"]))


def test_ordinary_rows_come_in_large_batches():
    pq.write_table(pa.table({"a": [f"q{n % 99}" for n in range(9_000)]}), file := io.BytesIO())
    assert list(map(len, parquet._batches(file, pq.ParquetFile(file), ["a"]))) == [9_000]
