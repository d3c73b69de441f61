"""Single steps of sql/sessions. The other tests here run the steps together."""

from datetime import date, datetime

import pytest

from tests.sql_rows import rows

SECOND = date(2026, 3, 2)
DAY = f"DATE '{SECOND}'"


def at(day, clock):
    return f"TIMESTAMP '2026-03-0{day} {clock}:00'"


def test_only_those_who_searched_just_before_midnight_are_read_far_back():
    events = {
        "searches(user_id, ts)": f"('late', {at(1, '23:40')}), ('day', {at(2, '10:00')}), ('gone', {at(1, '22:59')})",
        "impressions(user_id, ts)": f"('day', {at(1, '23:50')})",
        "clicks(user_id, ts)": f"('ads', {at(2, '10:00')})",
    }
    assert rows(
        "sessions/sessionize/users",
        events,
        "user_id, searched, saw_ads, clicked_ads, since",
        days=[SECOND],
        gap=30,
    ) == [
        ("ads", False, False, True, datetime(2026, 3, 2)),
        ("day", True, True, False, datetime(2026, 3, 1, 23)),
        ("late", True, False, False, datetime(2026, 2, 28, 22, 30)),
    ]


def test_an_ad_source_with_no_users_has_no_share():
    visits = "(7, true, true, false), (7, false, true, false), (8, true, false, false)"
    users = {"users(day, searched, saw_ads, clicked_ads)": visits}
    assert rows("sessions/sessionize/shared_users", users) == [(7, "impressions", 2, 1)]


def test_a_long_pause_or_another_user_starts_a_run():
    searches = f"(0, 1, {at(2, '10:00')}), (1, 1, {at(2, '10:30')}), (2, 1, {at(2, '11:01')}), (3, 2, {at(2, '11:02')})"
    given = {"recent_searches(number, visit, ts)": searches}
    assert rows("sessions/sessionize/runs", given, "number, run", gap=30) == [(0, 1), (1, 1), (2, 2), (3, 3)]


def test_a_session_is_stored_on_the_day_that_it_closes_and_marked_while_open():
    runs = f"(1, 1, {at(1, '23:29')}), (2, 2, {at(1, '23:31')}), (3, 3, {at(2, '23:31')})"
    found = rows(
        "sessions/sessionize/session_spans",
        {
            "runs(run, visit, ts)": runs,
            "users(visit, user_hash, day)": f"(1, 1::UBIGINT, {DAY}), (2, 2, {DAY}), (3, 3, {DAY})",
        },
        "run, is_stored, open_on",
        gap=30,
    )
    assert found == [(1, False, None), (2, True, None), (3, True, date(2026, 3, 2))]


def test_searches_with_one_id_claim_times_that_neither_overlap_nor_cross_midnight():
    searches = f"(0, 1, 's', {at(2, '00:10')}), (1, 1, 's', {at(2, '00:20')})"
    given = {
        "recent_searches(number, visit, search_id, ts)": searches,
        "placed(number, session_id, is_stored, open_on)": "(0, 9, true, NULL), (1, 9, true, NULL)",
    }
    clocks = "make_timestamp(from_moment)::TIME::VARCHAR, make_timestamp(to_moment)::TIME::VARCHAR"
    assert rows("sessions/sessionize/claims", given, clocks, gap=30) == [
        ("00:00:00", "00:40:00"),
        ("00:40:00.000001", "00:50:00"),
    ]


@pytest.mark.parametrize(
    ("clocks", "tick"),
    [("00:00:00", 86400), ("10:00:00", 3600), ("10:01:00", 60), ("10:01:10", 10), ("10:01:11", 1)],
)
def test_a_clocks_tick_is_the_step_that_its_times_fall_on(clocks, tick):
    stamped = f"(1, TIMESTAMP '2026-03-02 {clocks}'), (2, TIMESTAMP '2026-03-03 10:01:11')"
    assert rows("sessions/filter_bots/clock_tick", {"stamped(day, ts)": stamped}) == [(1, tick), (2, 1)]


def test_only_a_visitor_with_one_session_has_a_script():
    sessions = "(7, 1, 2, 0, 70, 5), (7, 2, 1, 0, 70, 5), (7, 2, 3, 9, 80, 6)"
    given = {"day_sessions(day, visitor, searches, started_at, script, one_query)": sessions}
    assert rows("sessions/filter_bots/visitors", given, "visitor, searches, script") == [
        (1, 2, 70),
        (2, 4, None),
    ]


def test_the_summary_counts_closed_and_open_sessions_apart():
    given = {
        "day_sessions(day, stay, searches, open_on)": "(7, 1, 2, NULL), (7, 2, 30, NULL), (7, 3, 4, 7)",
        "robots(stay, session_id)": "(2, 2)",
        "clicks(day, open_on)": "(7, NULL), (7, NULL), (7, 7)",
    }
    counts = "day, state, sessions, robot_sessions, people_searches, robot_searches, clicks"
    assert rows("sessions/filter_bots/summary", given, counts, days=[7, 8]) == [
        (7, "closed", 2, 1, 2, 30, 2),
        (7, "open", 1, 0, 4, 0, 1),
        (8, "closed", 0, 0, 0, 0, 0),
        (8, "open", 0, 0, 0, 0, 0),
    ]


def test_only_the_shards_users_are_read_and_each_from_their_own_time_on():
    events = (
        f"('a', {at(1, '22:00')}), ('a', {at(2, '10:00')}), ('b', {at(1, '22:00')}), ('c', {at(2, '10:00')})"
    )
    visits = [f"'a', 5, {at(1, '23:00')}", f"'b', 9, {at(1, '01:00')}", f"'c', 10, {at(1, '23:00')}"]
    users = ", ".join(f"({visit}, {DAY}, 0, 0)" for visit in visits)
    given = {"events(user_id, ts)": events, "users(user_id, bucket, since, day, visit, user_hash)": users}
    found = rows("sessions/sessionize/recent", given, "user_id, hour(ts)", first=5, last=9)
    assert found == [("a", 10), ("b", 22)]


def test_a_search_is_placed_in_the_session_whose_span_holds_it():
    spans = "(1, 70, NULL, true, false, 0, 4), (1, 71, NULL, true, true, 5, 9)"
    given = {
        "runs(number, run, visit, ts, step)": "(0, 1, 1, 4, 1), (1, 1, 1, 5, 2)",
        "session_spans(run, session_id, open_on, all_day, is_stored, from_ts, to_ts)": spans,
        "keystrokes(number)": "(1)",
    }
    found = rows("sessions/sessionize/placed", given, "number, session_id, is_keystroke")
    assert found == [(0, 70, False), (1, 71, True)]


def test_searches_of_an_earlier_days_session_are_not_stored_again():
    placed = "(0, 70, NULL, false, false, false, 1), (1, 71, NULL, false, false, true, 2)"
    given = {"placed(number, session_id, open_on, all_day, is_keystroke, is_stored, step)": placed}
    assert rows("sessions/sessionize/stored_searches", given, "number") == [(1,)]


def test_sessions_with_the_same_queries_in_any_order_share_a_script():
    typed = ["1, 'a', 'Rome'", "1, 'b', 'Oslo'", "2, 'b', 'Rome'", "2, 'a', 'Rome'", "3, 'a', NULL"]
    searches = ", ".join(f"({row}, hash({row.split(',')[1]}), 7, 1, 1, 0, 60, NULL, false)" for row in typed)
    columns = "stay, query, location_hash, query_hash, day, visitor, session_id, ts, pause, open_on, all_day"
    given = {f"searches({columns})": searches}
    one, two, three = rows(
        "sessions/filter_bots/day_sessions", given, "stay, script, moves", burst_seconds=10
    )
    assert one[1] == two[1] != three[1]
    assert (one[2], two[2]) == (True, False)


def test_a_robot_is_stored_once_with_the_first_rule_that_it_breaks():
    given = {
        "stored_searches(user_id, session_id, day)": "('u', 1, 7), ('u', 1, 7), ('v', 2, 7)",
        "day_sessions(session_id, open_on, day, stay, visitor)": "(1, NULL, 7, 10, 0), (2, NULL, 7, 20, 1)",
        "paper_rules(stay, bot_rule)": "(10, 'burst')",
        "pace_rules(stay, bot_rule)": "(10, 'probe')",
    }
    found = rows("sessions/filter_bots/robots", given, "session_id, bot_rule", rules=["probe", "burst"])
    assert found == [(1, "probe")]


def test_a_user_and_a_session_have_other_keys_and_no_pause_on_another_day():
    times = [(7, at(1, "10:00")), (7, at(1, "10:01")), (8, at(1, "10:03"))]
    stored = ", ".join(f"({day}, {ts}, 'u', 1, 'a', 's', NULL, NULL, false)" for day, ts in times)
    columns = "day, ts, user_id, session_id, query, search_id, location, open_on, all_day"
    given = {f"stored_searches({columns})": stored}
    one, same, other = rows("sessions/filter_bots/searches", given, "ts, visitor, stay, pause, next_pause")
    assert one[1:3] == same[1:3]
    assert set(one[1:3]).isdisjoint(other[1:3])
    assert [row[3:] for row in (one, same, other)] == [(None, 60), (60, None), (None, None)]


def test_the_sessions_view_does_not_count_keystrokes_as_searches():
    given = {
        "searches(session_id, user_id, ts)": "(1, 'u', 10), (1, 'u', 11), (1, 'u', 12), (2, 'v', 20)",
        "keystrokes(session_id)": "(1), (1)",
        "robot_sessions(session_id, bot_rule)": "(2, 'probe')",
    }
    assert rows("sessions/views/sessions", given) == [(1, "u", 10, 12, 1, None), (2, "v", 20, 20, 1, "probe")]
