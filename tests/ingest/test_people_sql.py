"""The queries that make people of links, on literal rows."""

from datetime import date, datetime

import pytest

from interest_tasks.ingest.fields import values
from interest_tasks.storage import database

MONDAY = datetime(2026, 1, 5)


@pytest.fixture(scope="module")
def run():
    """Ann has two devices. Bob is forgotten, and his laptop is new. All of them used the kiosk."""
    tables = {
        "delivered(user_id, person_id, email, linked_at)": """
            ('b', 'ann', 'ann@', TIMESTAMP '2026-01-05'), ('a', 'ann', NULL, '2026-01-06'),
            ('laptop', '#bob', 'bob@', '2026-01-05'), ('kiosk', 'ann', NULL, '2026-01-05'),
            ('kiosk', '#bob', NULL, '2026-01-05')""",
        "logged(user_id)": "('ann'), ('other')",
        "leaving(id)": "('kiosk'), ('other')",
    }
    with database.connect() as con:
        values.attach(con)
        con.execute("CREATE MACRO is_mask(id) AS id LIKE '#%'; CREATE MACRO is_suppressed(id) AS false")
        con.execute("CREATE MACRO is_claimed(id) AS false")

        def run(name, columns="*", tables=None, **params):
            for table, rows in (tables or {}).items():
                con.execute(
                    f"CREATE OR REPLACE TEMP TABLE {table.partition('(')[0]} AS FROM (VALUES {rows}) {table}"
                )
            return database.query(con, name, **params).select(columns).order("ALL").fetchall()

        limits = {"most_people": 1, "most_devices": 3, "stand_in": " left ", "guest": " guest "}
        run("ingest/people/ids", tables=tables, **limits)
        database.create_table(con, "ids", "ingest/people/ids", **limits)
        person = "CASE WHEN id = 'kiosk' THEN 0 WHEN id IN ('laptop', '#bob') THEN 1 ELSE 2 END"
        con.execute(f"CREATE TABLE people AS SELECT *, {person} AS person FROM ids")
        database.create_table(con, "emails", "ingest/people/emails", most_people=1, most_devices=3)
        database.create_table(con, "reached", "ingest/people/reached")
        database.create_table(con, "forgotten", "ingest/people/forgotten")
        database.create_table(con, "links", "ingest/people/links")
        yield run


def test_a_link_is_known_from_its_first_time(run):
    rows = "('a', 'p', NULL, TIMESTAMP '2026-01-05'), ('a', 'p', NULL, '2026-01-06'), ('b', 'p', NULL, '2026-01-07')"
    editions = {"editions(user_id, person_id, email, linked_at)": rows}
    assert run("ingest/people/delivered", "user_id, linked_at", editions, until=date(2026, 1, 6)) == [
        ("a", MONDAY)
    ]


def test_a_crowds_links_are_shown_but_join_no_one(run):
    assert len(run("ingest/people/joins")) == 3
    assert run("ingest/people/crowded") == [("kiosk",)]
    assert run("ingest/people/identities", guest=" guest ") == [
        ("a", "ann", None),
        ("b", "ann", "ann@"),
        ("kiosk", "ann", None),
    ]


def test_a_person_id_is_a_device_if_it_is_logged_as_one(run):
    assert run("ingest/people/links", "user_id, key, person_id, email, is_device") == [
        ("a", "b", "ann", None, True),
        ("ann", "b", "ann", "ann@", True),
        ("b", "b", "ann", None, True),
    ]


def test_what_is_linked_to_a_forgotten_id_is_to_be_erased(run):
    assert run("ingest/people/to_erase") == [("bob@",), ("laptop",)]
    assert run("ingest/people/claimed") == [("kiosk",), ("laptop",)]


def test_retention_keeps_every_id_of_someone_who_has_rows(run):
    assert run("ingest/people/staying") == [("a",), ("ann",), ("b",), ("kiosk",), ("other",)]


def test_any_id_leads_to_the_key(run):
    spellings = {"spellings(given, id)": "('Ann', 'ann@'), ('a', 'a'), ('other', 'other')"}
    assert run("sessions/links/keys", tables=spellings, hash_emails=True) == [("b",), ("other",)]
    assert run("sessions/links/buckets", "key, len(buckets)", user_id="a") == [("b", 3)]
    assert run("sessions/links/buckets", "key, buckets = [bucket]", user_id="other") == [("other", True)]


def test_an_address_may_be_stored_under_two_hashes(run):
    found = run("ingest/spellings", "given", {"given_ids(given)": "('a'), ('A.B@gmail.com'), ('a@b.org')"})
    assert [given for (given,) in found] == [*["A.B@gmail.com"] * 3, "a", "a@b.org", "a@b.org"]


def test_a_key_that_is_not_leaving_with_its_device_is_a_former_one(run):
    assert run("sessions/links/former_keys", tables={"leaving(id)": "('a')"}) == [("b",)]
    assert run("sessions/links/former_keys", tables={"leaving(id)": "('kiosk'), ('other')"}) == []
