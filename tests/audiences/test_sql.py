from datetime import date

import pytest

from interest_tasks.audiences import control
from interest_tasks.storage import database


@pytest.fixture
def con():
    with database.connect() as connection:
        yield connection


def given(con, **tables):
    for name, (columns, rows) in tables.items():
        con.execute(f"CREATE TABLE {name} AS FROM (VALUES {rows}) AS t ({columns})")


def without_emails(con, *tables):
    for name in tables:
        con.execute(f"ALTER TABLE {name} ADD COLUMN email VARCHAR")


def test_users_are_the_active_ones_with_weekly_averages(con):
    given(
        con,
        users=("user_id, active, recent_searches", "('a', true, 8), ('b', true, 2), ('gone', false, 0)"),
        people_impressions=("user_id", "('a'), ('a'), ('a'), ('stranger')"),
    )
    rows = database.query(con, "audiences/rankings/users", search_days=28, impression_days=7).fetchall()
    assert [row[1] for row in rows] == [0, 1]
    assert sorted((row[0], *row[3:]) for row in rows) == [("a", 2, 3), ("b", 0.5, 0)]


def test_a_ranking_is_cut_at_a_multiple_of_its_members_and_leaves_out_the_inactive(con):
    given(
        con,
        numbered_users=(
            "user_id, user_number, active",
            "('a', 0, true), ('b', 1, true), ('c', 2, true), ('d', 3, false)",
        ),
        scores=(
            "user_id, label_id, score, member, last_seen",
            """('a', 'L', 0.1, false, NULL), ('b', 'L', 0.2, false, NULL),
            ('c', 'L', 0.9, true, DATE '2026-01-07'), ('d', 'L', 0.8, false, NULL),
            ('a', 'M', 0.1, false, DATE '2026-01-10')""",
        ),
    )
    found = database.query(
        con, "audiences/rankings/rankings", today=date(2026, 1, 10), never=999, depth=2, shortest=1
    )
    expected = [("L", "c", True, 3), ("L", "b", False, 999), ("M", "a", False, 0)]
    assert found.select("label_id, user_id, member, age").fetchall() == expected


def test_the_backtest_counts_newcomers_and_keeps_labels_and_campaigns_apart(con):
    given(
        con,
        users=("user_id, active", "('old', true), ('idle', false)"),
        label_searchers=("user_id, label_id", "('old', 'L'), ('new', 'L')"),
        label_outcomes=(
            "user_id, label_id, impressions, clicks",
            "('old', 'L', 3, 1), ('old', 'M', 2, 0), ('new', 'N', 1, 0)",
        ),
        campaign_outcomes=("user_id, campaign, impressions, clicks", "('old', 'L', 9, 9)"),
    )
    database.create_table(con, "numbered_users", "audiences/rankings/backtest_users")
    numbered = {user: (number, active) for user, number, active in con.table("numbered_users").fetchall()}
    assert {user: active for user, (_, active) in numbered.items()} == {"old": True, "new": False}
    found = (
        database.query(con, "audiences/rankings/outcomes")
        .select("kind, target, user_number, clicks")
        .fetchall()
    )
    old, new = numbered["old"][0], numbered["new"][0]
    assert found == [
        ("campaign", "L", old, 9),
        ("label", "L", old, 1),
        ("label", "M", old, 0),
        ("label", "N", new, 0),
        ("search", "L", old, 0),
    ]


@pytest.mark.parametrize(
    ("min_size", "full", "expected"),
    [
        (2, False, {"a": "remove", "b": "keep", "c": "add", "left": "former", "stray": "remove"}),
        (2, True, {"a": "remove", "b": "add", "c": "add", "left": "remove", "stray": "remove"}),
        (3, False, {"a": "remove", "b": "remove", "c": "former", "left": "former", "stray": "remove"}),
    ],
)
def test_changes_compare_the_members_with_what_was_sent(con, min_size, full, expected):
    given(
        con,
        recorded=("user_id, change", "('a', 'add'), ('b', 'keep'), ('c', 'former'), ('left', 'remove')"),
        listed=("user_id", "('b'), ('stray')"),
        members=("user_id", "('b'), ('c')"),
        links=("user_id, key", "('b', 'a')"),
    )
    without_emails(con, "recorded", "listed", "members")
    found = database.query(con, "audiences/export/changes", min_size=min_size, resend=full, repeat=full)
    assert found.select("user_id, change").fetchall() == list(expected.items())


@pytest.mark.parametrize(("min_size", "expected"), [(2, (1, 1, False)), (3, (0, 2, True))])
def test_what_waits_is_the_difference_from_those_targeted(con, min_size, expected):
    given(con, members=("user_id", "('a'), ('b')"), targeted=("id", "('b'), ('c')"))
    given(con, links=("user_id, key", "('c', 'a')"))
    without_emails(con, "members")
    assert database.query(con, "audiences/export/waiting", min_size=min_size).fetchall() == [expected]


def test_those_who_remain_are_neither_leaving_nor_suppressed(con):
    sent = "('a', NULL), ('b', NULL), ('c', NULL), ('d', 'c'), ('e', 'hash')"
    given(con, sent=("user_id, email", sent), leaving=("user_id", "('a'), ('z')"))
    con.execute("CREATE MACRO is_suppressed(id) AS id IS NOT DISTINCT FROM 'c'")
    assert database.query(con, "audiences/export/remaining").fetchall() == [("b", None), ("e", "hash")]


def test_members_are_the_chosen_users_less_the_suppressed(con):
    given(
        con,
        published_users=("user_id, user_number", "('a', 0), ('b', 1), ('c', 2)"),
        chosen=("user_number", "(1), (2)"),
        links=("user_id, key, is_device", "('b', 'b', true), ('phone', 'b', true), ('account', 'b', false)"),
    )
    con.execute("CREATE MACRO is_suppressed(id) AS id = 'c'")
    control.attach(con)
    found = database.query(con, "audiences/export/members", segment_id="s", control_share=0.0, control=False)
    assert found.fetchall() == [("b", "b"), ("phone", "b")]


def test_the_minimum_size_counts_people_and_not_their_devices(con):
    given(
        con,
        members=("user_id", "('a'), ('phone'), ('b')"),
        links=("user_id, key", "('a', 'a'), ('phone', 'a')"),
        recorded=("user_id, change", "('a', 'add')"),
        listed=("user_id", "('a')"),
    )
    without_emails(con, "recorded", "listed", "members")
    assert database.query(con, "audiences/export/people").fetchall() == [(2,)]
    found = database.query(con, "audiences/export/changes", min_size=3, resend=False, repeat=False)
    assert found.fetchall() == [("a", None, "remove")]


def test_ad_days_are_counted_once_each(con):
    times = "(TIMESTAMP '2026-01-05 01:00'), ('2026-01-05 23:59'), ('2026-01-09 00:00')"
    given(con, people_impressions=("ts", times))
    assert database.query(con, "audiences/rankings/ad_days").fetchall() == [(2,)]


def test_ids_and_numbers_lead_to_each_other_for_published_users_only(con):
    given(
        con,
        published_users=("user_id, user_number", "('a', 2), ('b', 0), ('c', 1)"),
        given=("user_id", "('a'), ('b'), ('stranger')"),
    )
    assert database.query(con, "audiences/define/seed_numbers").fetchall() == [(0,), (2,)]
    assert database.query(con, "audiences/browse/user_id", user_number=1).fetchall() == [("c",)]
    assert database.query(con, "audiences/browse/user_number", user_id="a").fetchall() == [(2,)]
    assert database.query(con, "audiences/browse/user_number", user_id="stranger").fetchall() == []


def test_a_curve_is_one_labels_from_small_to_large(con):
    given(
        con,
        curves=("label_id, users, precision, base_rate", "('L', 20, 4, 1), ('M', 5, 9, 2), ('L', 10, 6, 1)"),
    )
    assert database.query(con, "audiences/browse/curve", label_id="L").fetchall() == [(10, 6, 1), (20, 4, 1)]


def test_an_explanation_reads_one_users_rows_with_the_most_repeated_query_first(con):
    given(
        con,
        scores=(
            "user_id, label_id, score, member, last_seen",
            "('a', 'L', 1, true, NULL), ('b', 'M', 1, true, NULL)",
        ),
        user_themes=(
            "user_id, theme_id, query, days",
            "('a', 0, 'pegs', [1]), ('a', 0, 'tent', [1, 2]), ('a', 1, 'golf', [3]), ('b', 0, 'chess', [1])",
        ),
    )
    assert database.query(con, "audiences/browse/user_scores", user_id="a").fetchall() == [
        ("L", 1, True, None)
    ]
    queries = database.query(con, "audiences/browse/user_queries", user_id="a").fetchall()
    assert queries == [(0, "tent", [1, 2]), (1, "golf", [3]), (0, "pegs", [1])]
