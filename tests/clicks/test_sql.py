"""Each click SQL file on literal rows. features/test_features.py also runs those of one session together."""

from datetime import date, datetime
from hashlib import md5

import pandas as pd
import pyarrow as pa
import pytest

from interest_tasks.storage import database

DAY = date(2026, 1, 10)


def at(day, hour=12, minute=0):
    return datetime(2026, 1, day, hour, minute)


def key(text):
    return int.from_bytes(md5(text.encode()).digest()[8:], "little")


@pytest.fixture
def con():
    with database.connect() as con:
        yield con


@pytest.fixture
def table(con):
    def create(name, columns, *rows):
        con.from_df(pd.DataFrame(rows, columns=columns.split(), dtype=object)).create(name)

    return create


@pytest.fixture
def run(con):
    """A SQL file's rows, or these of its columns, sorted."""

    def rows(name, columns="*", **params):
        database.create_table(con, "found", name, **params)
        return con.sql(f"SELECT {columns} FROM found ORDER BY ALL").fetchall()

    return rows


def windows(run, columns, train_share=1, validation_share=1):
    days = {"validation_from": date(2026, 1, 8), "test_from": DAY, "gap_minutes": 30}
    shares = {"train_share": train_share, "validation_share": validation_share}
    return run("clicks/features/windows", columns, **days, **shares)


def test_a_session_is_in_one_window_and_in_none_if_its_visit_may_reach_the_held_out_days(table, run):
    table(
        "searches",
        "user_id run_started_at started_at ended_at visit_ended_at",
        ("a", *[at(7, 23, 55)] * 2, *[at(8, 0, 5)] * 2),
        ("b", *[at(8, 0)] * 4),
        ("c", *[at(9, 23, 29)] * 4),
        ("d", *[at(9, 23, 30)] * 4),
        ("e", *[at(9, 23, 0)] * 3, at(9, 23, 45)),
        ("f", *[at(9, 23, 55)] * 2, *[at(10, 0)] * 2),
    )
    assert windows(run, "user_id, part, sampled") == [
        ("a", "train", True),
        ("b", "validation", True),
        ("c", "validation", True),
        ("d", None, False),
        ("e", None, False),
        ("f", "test", True),
    ]


def test_each_window_is_sampled_at_its_own_share_and_the_held_out_one_in_full(table, run):
    rows = [(f"u{n}", *[at(day)] * 4) for n in range(1000) for day in (5, 8, 10)]
    table("searches", "user_id run_started_at started_at ended_at visit_ended_at", *rows)
    found = pd.DataFrame(windows(run, "part, sampled", 0.2, 0.6)).groupby(0)[1].mean()
    assert found.to_dict() == pytest.approx({"train": 0.2, "validation": 0.6, "test": 1}, abs=0.04)


def test_features_are_for_every_sampled_search_and_the_context_for_the_training_ones(table, run):
    table("windows", "search part sampled", (1, "train", True), (2, "train", False), (3, "test", True))
    assert run("clicks/features/chosen", "search") == [(1,), (3,)]
    assert run("clicks/context/training", "search") == [(1,)]


def test_the_shards_searches_are_numbered_again(table, run):
    rows = [(1, "bob", at(1), "x"), (1, "ann", at(2), "y"), (2, "ann", at(3), "z")]
    table("training", "search user_id ts search_id", *rows)
    assert run("clicks/context/chosen", "search, search_id") == [(1, "y"), (2, "z"), (3, "x")]


def test_scoring_chooses_whole_sessions(table, run):
    rows = [(1, 1, at(9)), (2, 2, at(10, 0)), (3, 2, at(10, 0)), (4, 4, at(11)), (5, 4, at(11))]
    table("searches", "search session ended_at", *rows)
    assert run("clicks/predict/chosen", "search", first_day=DAY) == [(2,), (3,), (4,), (5,)]
    assert run("clicks/live/chosen", "search") == [(4,), (5,)]


def test_window_sizes_leave_out_the_searches_that_only_lead_into_the_held_out_days(table, run):
    table(
        "windows",
        "part session ts clicked sampled",
        ("train", 1, at(1), True, True),
        ("train", 1, at(1), False, True),
        ("train", 3, at(2), True, False),
        (None, 4, at(9), True, False),
        ("test", 5, at(9), True, True),
        ("test", 5, at(10), False, True),
    )
    found = run("clicks/context/window_sizes", test_from=DAY)
    assert found == [("test", 1, 0, 1, 0, 1, 0), ("train", 2, 2, 3, 2, 2, 1)]


def test_twelve_ads_or_more_are_counted_together(table, run):
    table("searches", "impressions clicked", (0, False), (12, True), (40, False))
    assert run("clicks/context/clicks_by_ads") == [(0, 1, 0), (12, 2, 1)]


def test_running_counts_begin_once_a_second_person_has_typed_the_key(con, table, run):
    columns = "key day clicked_that_day impressions_that_day own_searches"
    table("keys", columns, (7, 1, True, 2, 0), (7, 2, True, 1, 1), (7, 2, False, 3, 0), (8, 2, True, 1, 0))
    daily = run("clicks/context/daily_counts")
    assert daily == [(7, 1, 1, 1, 2, 1, 1), (7, 2, 2, 1, 4, 1, 0), (8, 2, 1, 1, 1, 1, 1)]
    con.table("found").create("daily_counts")
    assert run("clicks/running_counts") == [(7, 2, 3, 2, 6, 2, 1)]


@pytest.fixture
def training(table):
    table(
        "training",
        "user_id terms location page known_ranks known_ads known_clicks",
        ("ann", [1, 2, 3], "york", 1, [1], ["a"], ["a"]),
        ("ann", [3], "leeds", 1, [1], ["a"], ["a"]),
        ("bob", [1, 2], "york", 1, [1], ["a"], ["a"]),
        ("cy", [2], None, None, [1], ["a"], ["a"]),
    )
    table("ads", "ad_id domain", ("a", "WWW.acme.co.uk"), ("never shown", "other.example"))


def test_the_vocabulary_holds_the_commonest_of_what_two_people_used(training, run):
    rest = [("domain", key("WWW.acme.co.uk"), 0), ("location", key("york"), 0)]
    assert run("clicks/context/vocabulary", size=9) == [*rest, ("term", 1, 1), ("term", 2, 0)]
    assert run("clicks/context/vocabulary", size=1) == [*rest, ("term", 2, 0)]


def test_a_site_is_known_by_the_first_word_of_its_domain(training, run):
    assert run("clicks/context/sites") == [(key("acme"),)]


def test_one_page_number_and_categories_of_other_domains_count_as_lacking(training, table, run):
    table("categories", "domain", "unrelated.example")
    # pages, locations, positions, ads, domains, categories
    assert run("clicks/context/lacking") == [(True, False, False, False, False, True)]


def test_a_text_is_hashed_whole_by_term_and_by_pair(table, run):
    table("tokenised", "text words", (" A  b a", ["a", "b", "a"]))
    [(_, whole, *lists)] = run("clicks/features/texts")
    expected = [["a", "b"], ["a b", "b a"]]
    assert whole == key("=a b a")
    assert [sorted(found) for found in lists] == [sorted(map(key, texts)) for texts in expected]


def test_a_click_is_known_only_if_it_came_before_the_next_search(table, run):
    rows = [
        (0, "ann", 1, name, at(10, 23, minute), "q", 1, "york") for name, minute in (("x", 50), ("y", 55))
    ]
    table("people_searches", "bucket user_id session_id search_id ts query page location", *rows)
    table(
        "people_impressions",
        "user_id search_id ts ad_id position clicked clicked_at",
        ("ann", "x", at(10, 23, 50), "early", 1, True, at(10, 23, 54)),
        ("ann", "x", at(10, 23, 50), "late", 2, True, at(10, 23, 56)),
        ("ann", "y", at(10, 23, 55), "next day", 1, True, at(11, 0, 1)),
    )
    table("query_texts", "text text_key terms pairs", ("q", 1, [2], [3]))
    columns = "step, impressions, clicked, clicked_that_day, known_clicks"
    found = run("clicks/features/searches", columns, days=[DAY])
    assert found == [(1, 2, True, True, ["early"]), (2, 1, True, False, ["next day"])]


def test_keys_count_only_the_same_users_earlier_searches(table, run):
    rows = [(1, "ann", True, 10), (2, "bob", True, 10), (5, "ann", False, 11)]
    columns = (
        "search user_id known_click query_key ts impressions_that_day clicked_that_day known_ads terms pairs"
    )
    table("searches", columns, *[(*row, at(1), 1, False, ["a"], [20], [30]) for row in rows])
    found = run("clicks/features/keys", "search, key, kind, own_searches, own_clicks, searches_ago")
    assert [row[3:] for row in found[:6]] == [(0, 0, None)] * 6
    assert found[6:] == [(5, 11, "query", 0, 0, None), (5, 20, "term", 1, 1, 4), (5, 30, "pair", 1, 1, 4)]


def test_topics_get_the_ids_of_what_is_in_the_vocabulary_and_each_clicked_ads_paths(table, run):
    table(
        "chosen", "search step user_id location terms known_clicks", (1, 1, "ann", "york", [1, 2], ["a", "b"])
    )
    ads = [("a", "bike", "a.example"), ("b", "Tent", None), ("not clicked", "car", None)]
    table("ads", "ad_id keywords domain", *ads)
    table("ad_texts", "text terms", ("bike", [2]), ("Tent", [3]))
    table(
        "vocabulary",
        "kind key id",
        ("term", 2, 5),
        ("location", key("york"), 6),
        ("domain", key("a.example"), 7),
    )
    table("categories", "domain category", ("a.example", "/Sport/Bikes"))
    assert run("clicks/features/topic_inputs", "query_terms, location") == [([5], [6])]
    assert run("clicks/features/clicked_keywords") == [("Tent",), ("bike",)]
    found = run("clicks/features/clicked_ads", stand_ins=False)
    assert found == [("a", [5], [7], ["Sport/Bikes"]), ("b", [], [], [])]
    assert run("clicks/features/clicked_ads", "paths", stand_ins=True) == [(["bike"],), (["tent"],)]


def test_a_live_session_follows_what_is_stored_of_its_user_before_it(table, run):
    stored = [
        ("ann", "kept", at(9)),
        ("ann", "uncovered", at(8)),
        ("ann", "later", at(10, 13)),
        ("bob", "b", at(9)),
    ]
    columns = "user_id search_id ts session_id query location page"
    table("people_searches", columns, *[(*row, 1, "old", "york", 1) for row in stored])
    columns = "user_id search_id ts ad_id position clicked clicked_at"
    table(
        "people_impressions",
        columns,
        *[(user, "kept", at(9), "a", 1, True, at(9)) for user in ("ann", "bob")],
    )
    ads = [{"ad_id": "b", "position": 2, "clicked": False}]
    table("given", "step ts query location page ads", (0, at(10), " new ", "york", 1, ads))
    found = run("clicks/live/searches", "search_id, query", user_id="ann", days=[date(2026, 1, 9), DAY])
    assert found == [("kept", "old"), ("live-000000000", "new")]
    found = run("clicks/live/impressions", "search_id, ad_id", user_id="ann")
    assert found == [("kept", "a"), ("live-000000000", "b")]


def test_predictions_are_counted_by_probability_and_their_losses_compared_by_user(run, tmp_path):
    rows = [
        ("ann", "a", 0.5, True),
        ("ann", "b", 0.25, True),
        ("bob", "a", 0.5, True),
        ("bob", "b", 0.5, True),
    ]
    file = tmp_path / "predictions.parquet"
    frame = pd.DataFrame(rows, columns=["user_id", "model", "probability", "clicked"])
    database.write_table(file, pa.Table.from_pandas(frame))
    assert run("clicks/evaluate/counts", predictions=str(file)) == [(0.25, True, 1), (0.5, True, 3)]
    assert run("clicks/evaluate/loss_gaps", predictions=str(file), first="a") == [(1, 0), (1, 0.693147)]
