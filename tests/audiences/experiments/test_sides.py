from datetime import date, datetime

from interest_tasks.storage.database import connect, query
from tests.sql_rows import rows


def test_a_person_is_listed_once_for_each_other_segment_that_reached_them():
    tables = {
        "reached(user_id, through)": "('a', 'x')",
        "targeted_elsewhere(user_number, through)": "(0, 'x'), (0, 'y'), (1, 'y')",
        "published_users(user_id, user_number)": "('a', 0), ('never entered', 1)",
        "entered(user_id)": "('a')",
    }
    assert rows("audiences/experiments/reached", tables) == [("a", "x"), ("a", "y")]


def test_a_person_keeps_their_first_entry_even_after_leaving():
    then, now = datetime(2026, 1, 1), datetime(2026, 1, 5)
    tables = {
        "entries(user_id, entered, exported_at)": ", ".join(
            f"('{user}', DATE '2006-03-01', TIMESTAMP '{then}')" for user in ("left", "stays")
        ),
        "published_users(user_id, user_number)": "('left', 0), ('stays', 1), ('new', 2), ('forgotten', 3)",
        "chosen(user_number)": "(1), (2), (3)",
    }
    with connect() as con:
        con.execute("CREATE MACRO is_suppressed(id) AS id = 'forgotten'")
        for table, literal in tables.items():
            con.execute(f"CREATE TABLE {table.partition('(')[0]} AS FROM (VALUES {literal}) AS {table}")
        found = query(con, "audiences/experiments/entries", first_day=date(2006, 3, 5), exported_at=now)
        assert found.fetchall() == [
            ("left", date(2006, 3, 1), then),
            ("new", date(2006, 3, 5), now),
            ("stays", date(2006, 3, 1), then),
        ]
