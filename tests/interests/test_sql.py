from datetime import date

import pytest

from interest_tasks.storage import database


@pytest.fixture
def run():
    with database.connect() as con:

        def run(name, params=None, **tables):
            for table, values in tables.items():
                con.execute(f"CREATE OR REPLACE VIEW {table} AS FROM (VALUES {values[1]}) AS t({values[0]})")
            return database.query(con, name, **params or {}).fetchall()

        yield run


def test_a_pair_counts_the_sessions_that_hold_both(run):
    held = "([7, 8, 9]), ([7, 8]), ([9]), ([])"
    found = run("interests/terms/count_pairs", sessions=("terms", held))
    assert sorted(found) == [(7, 8, 2), (7, 9, 1), (8, 9, 1)]


def test_the_vocabulary_holds_only_terms_and_spellings_of_two_people(run):
    found = run(
        "interests/terms/vocabulary",
        shard_terms=(
            "term, users, uses, pairings",
            "('dvd', 1, 2, 3), ('dvd', 2, 2, 1), ('own', 1, 9, 9), ('la', 2, 5, 0)",
        ),
        shard_spellings=(
            "term, word, users",
            "('dvd', 'dvds', 1), ('dvd', 'dvds', 1), ('dvd', 'dvd', 1), ('la', 'las', 1)",
        ),
    )
    assert found == [("la", 2, 5, 0, "la"), ("dvd", 3, 4, 4, "dvds")]


SEARCHES = (
    "user_id, bucket, session_id, ts, query",
    """('b', 1, 1, TIMESTAMP '2026-03-01 10:00', 'z'), ('b', 1, 1, '2026-03-01 10:00', 'y'),
       ('a', 2, 2, '2026-03-02 10:00', 'x'), ('c', 3, 3, '2026-03-02 10:00', 'x')""",
)


def test_pairs_are_counted_from_each_searchs_session_day_and_query(run):
    found = run("interests/terms/searches", people_searches=SEARCHES)
    assert found[1:3] == [("b", 1, date(2026, 3, 1), "y"), ("a", 2, date(2026, 3, 2), "x")]


def test_history_is_in_one_order_and_skips_unchanged_users(run):
    found = run("interests/themes/searches", people_searches=SEARCHES, unchanged=("user_id", "('c')"))
    assert [(user, query) for user, _, _, query in found] == [("a", "x"), ("b", "y"), ("b", "z")]


def test_a_digest_changes_with_its_own_history_only(run):
    before = set(run("interests/themes/history_digests", {"wanted": True}, people_searches=SEARCHES))
    after = set(
        run(
            "interests/themes/history_digests",
            {"wanted": True},
            people_searches=(SEARCHES[0], SEARCHES[1].replace("'z'", "'w'")),
        )
    )
    assert sorted(user for user, *_ in before & after) == ["a", "c"]


THEMED = (
    "user_id, theme_id, query, session, day, latest",
    """('a', 0, 'tent', 0, DATE '2026-03-01', false), ('a', 0, 'tent', 0, '2026-03-01', false),
       ('a', 0, 'tent', 1, '2026-03-05', true)""",
)


def test_a_query_is_one_row_of_the_themes(run):
    links = ("user_id, key, is_device", "('a', 'a', true), ('b', 'a', true), ('c', 'a', false)")
    assert sorted(run("views/themes", themed_searches=THEMED, links=links)) == [
        ("a", 0, "tent"),
        ("b", 0, "tent"),
    ]
    days = [date(2026, 3, 1), date(2026, 3, 5)]
    assert run("interests/profiles/user_themes", themed_searches=THEMED) == [("a", 0, "tent", [0, 1], days)]


def test_profiles_leave_out_the_runners_up(run):
    columns = "user_id, label, score, label_id, member, last_seen, lasting"
    rows = "('a', 'golf', 2, 'L1', true, NULL, true), ('a', 'chess', 1, 'L2', false, NULL, true)"
    assert run("views/profiles", affinities=(columns, rows)) == [("a", "golf", 2, "L1", None, True)]


def test_views_show_names_in_place_of_ids(run):
    pairs = run(
        "views/term_pairs",
        stored_pairs=("rarer, commoner, sessions, dpmi", "(1, 0, 4, 2)"),
        spellings=("id, spelling", "(0, 'tent'), (1, 'pegs')"),
    )
    assert pairs == [("pegs", "tent", 4, 2)]
    affinities = run(
        "views/affinities",
        scores=("user_id, label_id, score, member, last_seen, lasting", "('a', 'L1', 1, true, NULL, false)"),
        labels=("label_id, label", "('L1', 'golf'), ('L2', 'chess')"),
        links=("user_id, key, is_device", "('b', 'b', true)"),
    )
    assert affinities == [("a", "golf", 1, "L1", True, None, False)]


def test_one_users_searches_come_in_time_order():
    with database.connect() as con:
        con.execute(
            """CREATE VIEW scored_searches AS FROM (VALUES
                ('a', 1, 5, true, 0, [1], 'later'), ('b', 0, 1, true, 0, [2], 'other'),
                ('a', 0, 3, true, 1, [3], 'first')
            ) AS t(user_id, session, day, latest, theme_id, terms, query)"""
        )
        found = database.query(con, "interests/profiles/user_searches", user_id="a").fetchall()
    assert found == [("a", 0, 3, True, 1, [3], "first"), ("a", 1, 5, True, 0, [1], "later")]


def test_a_user_is_unchanged_only_if_all_their_themes_are_still_there(run):
    found = run(
        "interests/themes/unchanged",
        digests=("user_id, searches, digest", "('same', 1, 7), ('other', 1, 8), ('expired', 2, 9)"),
        earlier_digests=("user_id, digest", "('same', 7), ('other', 1), ('expired', 9)"),
        earlier_themes=("user_id", "('same'), ('other'), ('expired')"),
    )
    assert found == [("same",)]
