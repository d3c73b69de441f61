from datetime import datetime

from interest_tasks.storage.database import connect, query


def test_overlap_counts_from_the_first_row_that_both_versions_have():
    def at(hour):
        return datetime(2026, 3, 1, hour)

    with connect() as con:
        for name, rows in [("earlier", "a1 b2 c3 d4 e5"), ("later", "a1 x2 d4 f6")]:
            con.execute(f"CREATE TABLE {name} (user_id VARCHAR, ts TIMESTAMP)")
            con.executemany(f"INSERT INTO {name} VALUES (?, ?)", [(u, at(int(h))) for u, h in rows.split()])
        assert query(con, "ingest/overlap", start=str(at(2))).fetchall() == [
            (5, at(1), 4, 3, at(4), 2, 1, 2, 1)
        ]
