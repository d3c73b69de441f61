from datetime import date, datetime

import pytest

from interest_tasks.storage import database

DAY = date(2026, 3, 2)
NOON = datetime(2026, 3, 2, 12)


def test_ad_events_leave_out_days_that_are_not_covered(given, run):
    shown = [("ann", "a", True, NOON), ("ann", "a", False, NOON), ("ann", "a", False, datetime(2026, 3, 3))]
    given(people_impressions=shown)
    assert run("ad_events", days=[DAY]) == [("ann", "a", 2, 1)]
    assert run("ad_totals") == [(2, 1)]
    assert run("ad_events", days=[]) == []
    assert run("ad_totals") == [(0, 0)]


def test_held_out_users_are_those_who_searched_saw_an_ad_or_had_an_event_after_the_history(given, run):
    searches = [("ann", "x", NOON), ("ann", "x", NOON), ("bob", "y", datetime(2026, 3, 1, 23))]
    given(
        people_searches=searches,
        people_impressions=[("cy", "a", False, NOON)],
        text_labels=[("x", "L")],
        held_out_events=[("di", "sofa", 0, 0)],
    )
    run("ad_events", days=[DAY])
    assert run("held_out_searches", as_of=date(2026, 3, 1)) == [("ann", "x")]
    assert run("held_out_users") == [("ann",), ("cy",), ("di",)]
    assert run("label_searchers") == [("ann", "L")]


def test_an_ad_counts_once_for_a_label_however_many_of_its_keywords_hold_it(given, run):
    given(
        people_impressions=[
            ("ann", "a", True, NOON),
            ("ann", "b", False, NOON),
            ("ann", "unlisted", True, NOON),
        ],
        people_searches=[("ann", "bike", NOON)],
        ads=[("a", "Bike, road bike;; tyre", "spring"), ("b", "bike", None), ("never shown", "car", None)],
        text_labels=[("bike", "L"), ("road bike", "L")],
    )
    run("ad_events", days=[DAY])
    run("held_out_searches", as_of=date(2026, 3, 1))
    assert run("ad_keywords") == [("a", "bike"), ("a", "road bike"), ("a", "tyre"), ("b", "bike")]
    assert run("texts") == [("bike",), ("road bike",), ("tyre",)]
    assert run("label_outcomes") == [("ann", "L", 2, 1)]
    assert run("campaign_outcomes") == [("ann", "spring", 1, 1)]


def test_top_keywords_go_by_clicks_and_leave_out_those_that_few_people_saw(given, run):
    shown = [
        (f"u{n}", ad, n < clicks, NOON) for ad, clicks in {"a": 2, "b": 1, "c": 0}.items() for n in range(5)
    ]
    given(
        people_impressions=[*shown, *[("u0", "d", True, NOON)] * 9],
        ads=[("a", "tent", None), ("b", "bike", None), ("c", "car", None), ("d", "ann smith", None)],
        text_labels=[("bike", "L")],
    )
    run("ad_events", days=[DAY])
    run("ad_keywords")
    assert run("top_keywords", top=2) == [("bike", 5, 1, True), ("tent", 5, 2, False)]


def test_there_are_previous_members_only_if_there_is_a_previous_version(given, run):
    given(scores=[("ann", "L", 0.9, True), ("bob", "L", 0.1, False)])
    assert run("previous_members", exists=True) == [("ann", "L")]
    assert run("previous_members", exists=False) == []


def test_sizes_count_members_gained_and_lost_even_for_a_label_that_has_gone(given, run):
    given(
        scores=[("ann", "L", 0.9, True), ("bob", "L", 0.9, True), ("cy", "L", 0.1, False)],
        previous_members=[("ann", "L"), ("cy", "L"), ("ann", "gone")],
    )
    assert run("audience_sizes") == [("L", 2, 1, 1), ("gone", 0, 0, 1)]


@pytest.fixture
def three_audiences(given, run):
    given(
        users=[
            ("ann", 9, 9, True),
            ("bob", 7, 5, True),
            ("cy", 6, 5, True),
            ("di", 1, 1, True),
            ("old", 99, 0, False),
        ],
        scores=[
            ("cy", "L", 0.75, True),
            ("di", "L", 0.5, True),
            ("bob", "L", 0.0625, False),
            ("di", "M", 1, True),
        ],
        keyword_counts=[("di", "L", 1), ("old", "L", 50), ("bob", "M", 1), ("cy", "M", 2), ("di", "M", 2)],
        label_outcomes=[("ann", "L", 4, 1), ("bob", "L", 1, 0), ("cy", "L", 2, 2), ("new", "L", 3, 0)],
        label_searchers=[("cy", "L"), ("di", "L"), ("new", "L")],
    )
    run("audience_sizes")
    return run("activity_ranks"), run("keyword_audiences"), run("placements", folds=1)


def test_the_keyword_audience_has_equal_reach_among_active_users(three_audiences):
    ranks, keyword_audiences, _ = three_audiences
    assert ranks == [("ann", 1), ("bob", 2), ("cy", 3), ("di", 4)]
    assert keyword_audiences == [("L", 1), ("L", 4), ("M", 3)]  # Ann fills L up; Cy is busier than Di.


def test_placements_say_which_audiences_held_each_user(three_audiences):
    assert three_audiences[2] == [
        # user, label, impressions, clicks, known searcher, active, score, audience, keyword, placebo, fold
        ("ann", "L", 4, 1, False, True, None, False, True, True, 0),
        ("bob", "L", 1, 0, False, True, 0.0625, False, False, True, 0),
        ("cy", "L", 2, 2, True, True, 0.75, True, False, False, 0),
        ("di", "L", 0, 0, True, True, 0.5, True, True, False, 0),
        ("new", "L", 3, 0, False, False, None, False, False, False, 0),
    ]


def test_tallies_hold_the_sums_that_intervals_need(three_audiences, run):
    assert ("L", 0, False, True, True, 1, 1, 4, 1, 16, 1, 4, 0) in run("tallies")


def test_a_score_exactly_at_a_threshold_is_in(three_audiences, run):
    rows = run("thresholds")
    assert rows[:2] == [("L", 0.05, 2, 1), ("L", 0.1, 1, 1)]
    assert rows[-1] == ("L", 0.75, 1, 1)


def test_rankings_group_users_who_tie(three_audiences, run):
    assert [row[2:] for row in run("rankings") if row[:2] == ("keyword", "M")] == [(1, 0), (2, 0)]


def test_a_growing_audience_takes_members_before_a_higher_scoring_runner_up_and_no_one_inactive(con, given):
    given(
        users=[("heavy", 90, 90, True), ("keen", 3, 3, True), ("away", 9, 0, False)],
        scores=[("heavy", "L", 0.9, False), ("keen", "L", 0.01, True), ("away", "L", 0.5, False)],
        label_searchers=[("keen", "L")],
    )
    rows = database.query(con, "evaluation/rankings").fetchall()
    assert [searchers for name, *_, searchers in rows if name == "sized"] == [1, 0]
    assert [searchers for name, *_, searchers in rows if name == "audience"] == [0, 0, 1]


def test_the_same_user_check_uses_only_users_who_saw_both_kinds_of_ad(given, run):
    given(
        scores=[("ann", "L", 1, True), ("cy", "L", 1, True)],
        label_outcomes=[("ann", "L", 10, 3), ("ann", "M", 30, 3), ("bob", "M", 10, 9), ("cy", "L", 10, 3)],
    )
    for name in ("activity_ranks", "audience_sizes", "keyword_audiences"):
        run(name)
    run("placements", folds=1)
    assert run("same_user") == [(0, 2_250_000, 750_000)]  # Both labels' rate is 0.3, and Ann's are 3 to 1.


def test_coverage_counts_newcomers_and_only_the_users_of_the_window(given, run):
    given(
        held_out_users=["ann", "bob", "cy", "new"],
        users=[("ann", 100, 1, True), ("bob", 2, 1, True), ("cy", 1, 1, True), ("away", 5, 1, True)],
        scores=[
            ("ann", "L", 1, True),
            ("ann", "M", 1, True),
            ("bob", "L", 1, True),
            ("cy", "L", 0, False),
            ("away", "L", 1, True),
        ],
    )
    shares = {(band, k): (users, share) for band, k, users, share in run("coverage")}
    assert [shares[None, k] for k in (1, 2, 3)] == [(4, 0.5), (4, 0.25), (4, 0)]
    assert [shares[band, 1] for band in (0, 1, 100)] == [(1, 0), (2, 0.5), (1, 1)]


def test_revenue_is_the_value_or_else_the_price_of_held_out_purchases(given, run):
    given(
        people_events=[
            ("ann", "purchase", "sofa", 250.5, NOON),
            ("ann", "purchase", "sofa", None, NOON),
            ("ann", "purchase", "unlisted", None, NOON),
            ("ann", "purchase", "sofa", 1, datetime(2026, 3, 1, 23, 59)),
            ("bob", "cart", "sofa", 300, NOON),
        ],
        items=[("sofa", "Sofa", None, 300)],
    )
    assert run("held_out_events", as_of=date(2026, 3, 1)) == [
        ("ann", "sofa", 2, 550.5),
        ("ann", "unlisted", 1, 0),
        ("bob", "sofa", 0, 0),
    ]
    assert run("held_out_buyers") == [("ann", 3, 550.5)]
    assert run("purchase_totals") == [(3, 550.5)]


def test_a_bought_items_texts_are_the_catalogues_or_else_the_queries_that_opened_it(given, run):
    given(
        held_out_events=[
            ("ann", "a", 1, 0),
            ("ann", "b", 1, 0),
            ("ann", "unlisted", 1, 0),
            ("ann", "seen", 0, 0),
        ],
        items=[("a", "Oslo sofa", "Home/Seats", 1), ("b", "Lamp", None, 1), ("seen", "Rug", None, 1)],
        leads=[("unlisted", "couch"), ("never bought", "bed")],
    )
    assert run("item_texts") == [
        ("a", "Home"),
        ("a", "Oslo sofa"),
        ("a", "Seats"),
        ("b", "Lamp"),
        ("unlisted", "couch"),
    ]


def test_a_purchase_counts_once_for_a_label_that_its_item_belongs_to_and_names(given, run):
    given(
        held_out_events=[("ann", item, 1, 10) for item in ("sofa", "lamp", "cover")]
        + [("bob", "sofa", 0, 0)],
        item_texts=[("sofa", "Sofas"), ("sofa", "Oslo sofa"), ("lamp", "Lamp"), ("cover", "Sofa cover")],
        text_labels=[("Sofas", "L"), ("Oslo sofa", "L"), ("Sofa cover", "L")],
        item_labels=[("sofa", "L"), ("lamp", "L")],
    )
    assert run("label_purchases") == [("ann", "L", 1, 10)]


def test_recent_events_count_as_activity(given, run):
    viewed = [("bob", "view", "a", None, ts) for ts in (NOON, NOON, NOON, datetime(2026, 3, 1))]
    given(users=[("ann", 9, 2, True), ("bob", 0, 0, True), ("cy", 9, 4, True)], people_events=viewed)
    assert run("recent_events", first_day=DAY) == [("bob", 3)]
    assert run("activity_ranks") == [("ann", 3), ("bob", 2), ("cy", 1)]


def test_sales_are_tallied_for_each_audience_and_each_buyer_against_the_usual_mix(given, run):
    given(
        users=[("ann", 1, 1, True), ("bob", 2, 2, True), ("cy", 3, 3, True), ("gone", 9, 0, False)],
        scores=[("ann", "L", 0.9, True), ("bob", "L", 0.2, False), ("ann", "unsold", 0.9, True)],
        keyword_counts=[("bob", "L", 1)],
        label_purchases=[("ann", "L", 2, 30), ("bob", "L", 1, 5), ("gone", "L", 1, 7), ("new", "L", 1, 7)],
        held_out_buyers=[("ann", 4, 50), ("bob", 8, 90), ("gone", 1, 7), ("new", 1, 7)],
    )
    for name in ("activity_ranks", "audience_sizes", "keyword_audiences"):
        run(name)
    assert run("sales_tallies", folds=1) == [
        ("audience", "L", 0, 1, 1, 30),
        ("everyone", "L", 0, 3, 2, 35),
        ("keyword", "L", 0, 1, 1, 5),
        ("placebo", "L", 0, 1, 0, 0),
    ]
    assert run("same_buyer", folds=1) == [("L", 0, 2_000_000, 1_000_000)]
