from datetime import datetime

import pyarrow as pa

from interest_tasks.ingest.files.digests import summarise

NOON = datetime(2026, 3, 1, 12)
ROWS = pa.table(
    {
        "user_id": ["u", "a longer id than one word", "u"],
        "ts": [NOON, NOON.replace(hour=13), NOON],
        "query": ["thé", None, "thé"],
        "page": pa.array([1, None, 1], pa.int32()),
        "clicked": [True, False, True],
    }
)


def test_the_digest_of_known_rows_never_changes():
    assert summarise(ROWS.to_batches()).model_dump() == {
        "rows": 3,
        "distinct": 2,
        "first": "2026-03-01 12:00:00.000000",
        "last": "2026-03-01 13:00:00.000000",
        "digest": "bc5cf4b9fde5e5a5",
    }


def test_order_and_batches_do_not_matter():
    assert summarise(ROWS.take([2, 0, 1]).to_batches(1)) == summarise(ROWS.to_batches())


def test_rows_that_differ_only_slightly_are_distinct():
    texts = [None, "", "\0", "a", "b", "ab", "ba", "12345678", "12345678a", "a12345678", "12345678" * 2]
    pairs = pa.record_batch({"left": [a for a in texts for _ in texts], "right": texts * len(texts)})
    assert summarise([pairs]).distinct == len(texts) ** 2
