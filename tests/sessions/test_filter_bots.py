"""The robot rules, each at its boundary.

Runs these on literal rows:
sql/sessions/filter_bots/paper_rules.sql
sql/sessions/filter_bots/paces.sql
sql/sessions/filter_bots/pace_rules.sql
"""

import random
from datetime import datetime, timedelta

import pytest

from interest_tasks.operations.status import status

RULES = "SELECT bot_rule FROM sessions ORDER BY user_id"
START = datetime(2026, 3, 1, 10, 0, 1)


def burst(user, seconds):
    return [f"{user},{START + timedelta(seconds=second)},q{index}" for index, second in enumerate(seconds)]


def at(second):
    return datetime(2026, 3, 1) + timedelta(seconds=int(second))


def crowd(searches_each=2):
    """Forty people who come once."""
    return [
        f"p{n},{at(30_001 + 997 * n + 47 * step)},topic {n} {step}"
        for n in range(40)
        for step in range(searches_each)
    ]


def robots(site):
    return site.load().rows(
        "SELECT DISTINCT user_id[1], bot_rule FROM sessions WHERE bot_rule IS NOT NULL ORDER BY 1"
    )


def test_paging_reloading_and_reopened_tabs_are_no_burst(site):
    same = [f"a,{at(36_001 + step)},tent" for step in range(10)]
    tabs = [f"b,{at(start + pace * n)},q{n}" for start, pace in [(20_001, 47), (50_001, 0)] for n in range(9)]
    assert robots(site.searches(*same, *tabs)) == []


def test_a_burst_among_other_searches_must_be_twice_the_size(site):
    site.searches(*burst("a", [-60, *range(15)]), *burst("b", [-60, *range(16)]))
    site.searches(f"c,{at(1)},q0", *burst("c", [-60, *range(9)]), file="b.csv")
    assert robots(site) == [("b", "burst")]


def test_eight_searches_in_ten_seconds_are_a_robot_but_seven_or_eleven_seconds_are_not(site):
    site.searches(*burst("a", [*range(7), 10]), *burst("b", range(7)), *burst("c", [*range(7), 11])).load()
    assert site.column(RULES) == ["burst", None, None]


def test_two_locations_are_a_robot_only_in_the_same_second(site):
    rows = ["a,2026-03-01 10:00:01.1,q,Oslo", "a,2026-03-01 10:00:01.9,r,Lima"]
    rows += ["b,2026-03-01 10:00:01,q,Oslo", "b,2026-03-01 10:00:02,r,Lima"]
    rows += ["c,2026-03-01 10:00:01,q,Oslo", "c,2026-03-01 10:00:01,r,(not set)"]
    assert site.searches(*rows, header="user_id,ts,query,location").load().column(RULES) == [
        "two_locations",
        None,
        None,
    ]


def test_a_change_of_address_is_no_robot_unless_it_splits_two_seconds(site):
    def split(user, second, query="r"):
        return [f"{user},{at(second)},q,Oslo", f"{user},{at(second)},{query},Lima"]

    rows = [*split("a", 1, "q"), *split("b", 1), f"b,{at(55)},s,Lima", *split("c", 1), *split("c", 55)]
    assert robots(site.searches(*rows, header="user_id,ts,query,location")) == [("c", "two_locations")]


@pytest.mark.parametrize("source", ["clicks", "impressions"])
def test_an_ad_double_clicked_twice_is_a_robot_but_one_double_click_is_not(site, source):
    site.searches(*(f"{user},2026-03-01 10:00:01,q" for user in "abcde"))
    seconds = {"a": [2, 7, 22, 27], "b": [2, 7, 22, 28], "c": [2, 3, 4]}
    clicks = [(user, second, "x") for user in seconds for second in seconds[user]]
    clicks += [
        (user, second, second // 2) for user, last in [("d", 10), ("e", 12)] for second in range(2, last)
    ]
    lines = [f"{user},2026-03-01 10:00:{second:02d},{ad},1" for user, second, ad in clicks]
    site.put(f"{source}/a.csv", ["user_id,ts,ad_id,clicked", *lines]).load()
    assert site.column(RULES) == ["double_click", None, None, None, "double_click"]


def test_one_search_id_with_three_queries_is_a_robot_but_one_change_or_a_second_page_is_not(site):
    rows = ["a,2026-03-01 10:00:01,q,s1,1", "a,2026-03-01 10:01:01,r,s1,1", "a,2026-03-01 10:01:31,s,s1,1"]
    rows += ["c,2026-03-01 10:00:01,sofa,s2,1", "c,2026-03-01 10:01:01,couch,s2,1"]
    rows += ["b,2026-03-01 10:00:01,q,s1,1", "b,2026-03-01 10:01:01,q,s1,2"]
    site.searches(*rows, header="user_id,ts,query,search_id,page").load()
    assert site.column(RULES) == ["reused_search_id", None, None]


def test_a_query_refined_corrected_or_recased_under_its_id_is_no_robot(site):
    pairs = [
        ("red bike", "bike lock"),
        ("Rug", "rug"),
        ("jakcet", "jacket"),
        ("自転車", "自転車ライトセット"),
    ]
    rows = [f"u{n},{at(1 + 30 * step)},{pair[step]},s1" for n, pair in enumerate(pairs) for step in (0, 1)]
    assert robots(site.searches(*rows, header="user_id,ts,query,search_id")) == []


def test_a_site_that_keeps_one_id_for_a_visit_has_no_robots(site):
    rows = [
        f"u{n},{at(second)},{query},v{n}"
        for n in range(6)
        for second, query in [(1, "tent"), (44, "sofa"), (99, "rug")]
    ]
    assert robots(site.searches(*rows, header="user_id,ts,query,search_id")) == []


@pytest.mark.parametrize(
    ("pause", "jitter", "count", "rule"),
    [
        (120, 0, 15, "clockwork"),
        (120, 0.5, 60, "clockwork"),
        (2100, 0.05, 20, "clockwork"),
        (5400, 0.9, 15, "all_day"),
        (120, None, 101, "too_many"),
        (120, None, 100, None),
        (120, 0, 9, None),
    ],
)
def test_a_scraper_is_known_by_its_pace_its_hours_or_its_volume(site, pause, jitter, count, rule):
    rng, second, rows = random.Random(0), 1, []
    for number in range(count):
        rows.append(f"scraper,{at(second)},item {number}")
        second += pause * (rng.expovariate(1) if jitter is None else rng.uniform(1 - jitter, 1 + jitter))
    assert robots(site.searches(*crowd(), *rows)) == ([("s", rule)] if rule else [])


def test_a_pace_that_everyone_keeps_is_the_logs_own(site):
    rows = [f"u{n},{at(1 + 3600 * hour)},q{hour}" for n in range(3) for hour in range(24)]
    assert robots(site.searches(*rows)) == []


def test_probes_under_fresh_ids_are_robots_but_a_launch_and_their_querys_real_searchers_are_not(site):
    rng = random.Random(0)
    timed = [
        f"t{n},{at(30_001 + 900 * n + 7 * step)},{query}"
        for n in range(30)
        for step, query in enumerate(["ski", "hat"])
    ]
    untimed = [f"u{n},{at(rng.uniform(0, 86_399))},golf" for n in range(200)]
    launch = [f"l{n},{at(32_000 + rng.expovariate(1 / 7000))},new console" for n in range(200)]
    golfer = [f"g,{at(40_001)},golf", f"g,{at(40_044)},putter"]
    assert robots(site.searches(*crowd(), *timed, *untimed, *launch, *golfer)) == [
        ("t", "probe"),
        ("u", "probe"),
    ]
    site.settings["robots"] = {"probes": False}
    assert robots(site) == []


def test_a_popular_query_is_no_probe_where_most_people_search_once(site):
    rng = random.Random(0)
    shoppers = [f"u{n},{at(rng.uniform(0, 86_399))},air fryer" for n in range(200)]
    assert robots(site.searches(*crowd(1), *shoppers, f"b,{at(1)},air fryer", f"b,{at(44)},oil")) == []


def test_a_run_and_the_status_say_when_robots_are_an_unusual_share(site, caplog):
    site.searches(*crowd()).load()
    assert "unusual" not in caplog.text + status(site.ws)["Robots"]
    site.searches(*crowd(), *(f"scraper,{at(1 + 120 * n)},item {n}" for n in range(320))).load()
    for said in (caplog.text, status(site.ws)["Robots"]):
        assert "unusual share of the searches on 1 day(s), up to 80% on 2026-03-01" in said


def test_a_clock_in_minutes_makes_no_person_a_robot_but_still_shows_a_flood(site):
    person = [f"a,2026-03-01 10:01,q{index},city{index}" for index in range(12)]
    flood = [f"b,2026-03-01 10:01,q{index}," for index in range(43)]
    site.searches(*person, *flood, "a,2026-03-01 10:02,r,", header="user_id,ts,query,location")
    site.put(
        "impressions/a.csv",
        ["user_id,ts,ad_id,position,clicked", "a,2026-03-01 10:01,x,1,1", "a,2026-03-01 10:01,x,2,1"],
    )
    assert site.load().column(RULES) == [None, "burst"]


def test_a_log_of_dates_alone_has_no_robots(site):
    site.searches(*(f"a,2026-03-01,q{index}" for index in range(60))).load()
    assert site.column(RULES) == [None]


def test_a_robots_session_and_its_ads_are_kept_but_hidden_from_later_stages(site):
    site.searches(*burst("a", range(8)), "a,2026-03-01 15:00:01,later")
    site.put(
        "impressions/a.csv", ["user_id,ts,ad_id", "a,2026-03-01 10:00:03,x", "a,2026-03-01 15:00:01,y"]
    ).load()
    assert len(site.queries()) == 9
    assert site.column("SELECT query FROM people_searches") == ["later"]
    assert site.column("SELECT ad_id FROM people_impressions") == ["y"]


def test_each_of_the_papers_rules_can_be_turned_off(site):
    rows = [f"a,2026-03-01 10:00:01,{letter},s1,city {letter}" for letter in "abcdefghi"]
    site.searches(*rows, header="user_id,ts,query,search_id,location")
    site.put("clicks/a.csv", ["user_id,ts,ad_id", *(f"a,2026-03-01 10:00:0{n},x" for n in range(2, 6))])
    found = site.load().column(RULES)
    for setting, off in [
        ("burst_searches", 0),
        ("two_locations", False),
        ("double_click_seconds", 0),
        ("reused_search_id", False),
    ]:
        site.settings.setdefault("robots", {})[setting] = off
        found += site.load().column(RULES)
    assert found == ["burst", "two_locations", "double_click", "reused_search_id", None]
