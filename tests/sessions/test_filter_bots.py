"""The robot rules, each at its boundary."""

from datetime import datetime, timedelta

import pytest

RULES = "SELECT bot_rule FROM sessions ORDER BY user_id"
START = datetime(2026, 3, 1, 10, 0, 1)


def burst(user, seconds):
    return [f"{user},{START + timedelta(seconds=second)},q{index}" for index, second in enumerate(seconds)]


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


@pytest.mark.parametrize("source", ["clicks", "impressions"])
def test_one_ad_clicked_twice_in_five_seconds_is_a_robot(site, source):
    site.searches(*(f"{user},2026-03-01 10:00:01,q" for user in "abc"))
    clicks = [("a", 2, "x"), ("a", 7, "x"), ("b", 2, "x"), ("b", 8, "x"), ("c", 2, "x"), ("c", 3, "y")]
    lines = [f"{user},2026-03-01 10:00:0{second},{ad},1" for user, second, ad in clicks]
    site.put(f"{source}/a.csv", ["user_id,ts,ad_id,clicked", *lines]).load()
    assert site.column(RULES) == ["double_click", None, None]


def test_one_search_id_with_two_queries_is_a_robot_but_a_second_page_is_not(site):
    rows = ["a,2026-03-01 10:00:01,q,s1,1", "a,2026-03-01 10:01:01,r,s1,1"]
    rows += ["b,2026-03-01 10:00:01,q,s1,1", "b,2026-03-01 10:01:01,q,s1,2"]
    site.searches(*rows, header="user_id,ts,query,search_id,page").load()
    assert site.column(RULES) == ["reused_search_id", None]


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


def test_every_rule_can_be_turned_off(site):
    rows = [f"a,2026-03-01 10:00:01,q{index},s1,city{index}" for index in range(9)]
    site.searches(*rows, header="user_id,ts,query,search_id,location")
    site.put("clicks/a.csv", ["user_id,ts,ad_id", "a,2026-03-01 10:00:02,x", "a,2026-03-01 10:00:03,x"])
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
