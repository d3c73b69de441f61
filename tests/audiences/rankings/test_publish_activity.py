from datetime import date

import pyarrow.parquet as pq

from interest_tasks.audiences.rankings import publish_activity
from interest_tasks.storage import database


def test_each_batch_of_words_is_sorted_and_numbers_its_searches_apart(tmp_path, monkeypatch):
    monkeypatch.setattr(publish_activity, "SEARCHES_AT_ONCE", 2)
    with database.connect() as con:
        con.execute(
            """CREATE VIEW people_searches AS
            SELECT user_id, TIMESTAMP '2026-03-02' AS ts, query, NULL::VARCHAR AS location
            FROM (VALUES ('a', 'Red sofas'), ('b', 'golf red'), ('c', 'insulin pen'), ('a', 'bed'))
                AS t (user_id, query)"""
        )
        publish_activity.write_month(tmp_path, con, date(2026, 3, 1), "en", ["insulin"])
    rows = pq.read_table(tmp_path / "words.parquet").to_pylist()
    first = min(row["search"] for row in rows)
    assert [(row["topic"], row["user_id"], row["search"] - first) for row in rows] == [
        ("golf", "b", 1),
        ("red", "a", 0),
        ("red", "b", 1),
        ("sofa", "a", 0),
        ("bed", "a", 3),
    ]
