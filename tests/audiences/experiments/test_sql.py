from datetime import date

from tests.sql_rows import rows


def day(number):
    return date(2006, 3, number)


def test_people_linked_since_they_entered_count_once_from_their_first_entry_in_each_phase():
    tables = {
        "entries(segment_id, user_id, entered, exported_at)": """
            ('s', 'phone', DATE '2006-03-01', 1), ('s', 'desk', DATE '2006-03-02', 2),
            ('s', 'late', DATE '2006-03-07', 7)""",
        "links(user_id, key)": "('phone', 'desk'), ('desk', 'desk')",
        "phases(segment_id, phase, share, first_day, last_day, exported_at)": """
            ('s', 0, 0, DATE '2006-03-01', DATE '2006-03-04', 1), ('s', 1, 1, DATE '2006-03-05', NULL, 5)""",
    }
    assert rows("audiences/experiments/sides", tables, "* EXCLUDE (segment_id)") == [
        ("desk", 0, False, day(1), day(4), 1),
        ("desk", 1, True, day(5), None, 5),
        ("late", 1, True, day(7), None, 7),
    ]


SIDES = {
    "sides(segment_id, user_id, phase, is_control, first_day, last_day)": """
        ('s', 'a', 0, false, DATE '2006-03-02', DATE '2006-03-04'), ('s', 'a', 1, true, DATE '2006-03-06', NULL),
        ('s', 'b', 1, false, DATE '2006-03-07', NULL), ('s', 'tomorrow', 1, true, DATE '2006-03-09', NULL),
        ('other', 'b', 3, true, DATE '2006-03-01', NULL)"""
}
ACTIONS = {
    "actions(user_id, day, clicks, purchases, revenue)": ", ".join(
        f"('a', DATE '{day(n)}', 1, {n}, {n / 2})" for n in (1, 2, 4, 5, 6)
    )
}


def test_outcomes_are_those_of_a_persons_own_days_and_someone_who_did_nothing_counts():
    found = rows("audiences/experiments/outcomes", SIDES | ACTIONS, segment_id="s", today=day(8))
    assert found == [(0, 0, False, 2, 6, 3), (1, 0, True, 1, 6, 3), (1, 1, False, 0, 0, 0)]


def test_groups_are_those_of_the_latest_phase_and_only_its_control_group_can_be_reached():
    tables = {
        "reached(user_id, through)": "('a', 'x'), ('a2', 'x'), ('a2', 'y'), ('b', 'x')",
        "links(user_id, key)": "('a2', 'a')",
    }
    found = rows("audiences/experiments/groups", SIDES | tables, segment_id="s", today=day(8))
    assert found == [(1, 1, 1, {"x": 1, "y": 1})]


def test_the_yardstick_is_the_held_out_window():
    tables = ACTIONS | {"backtest_users(user_id, user_number)": "('a', 7), ('b', 8)"}
    assert rows("audiences/experiments/held_out", tables, first_day=day(2), last_day=day(4)) == [(7, 2, 6, 3)]


def test_actions_are_peoples_and_a_purchase_with_no_value_is_worth_its_price():
    tables = {
        "ad_clicks(user_id, ts, session_id)": "('phone', DATE '2006-03-01', 1), ('robot', DATE '2006-03-01', 2)",
        "robots(session_id)": "(2)",
        "links(user_id, key)": "('phone', 'a')",
        "people_events(user_id, ts, event, item_id, value)": """
            ('a', DATE '2006-03-02', 'purchase', 'i', NULL), ('a', DATE '2006-03-02', 'cart', 'i', 3)""",
        "items(item_id, price)": "('i', 8)",
    }
    assert rows("audiences/experiments/actions", tables) == [("a", day(1), 1, 0, 0), ("a", day(2), 0, 1, 8)]


def test_the_public_view_lists_each_device():
    tables = {
        "sides(segment_id, user_id, is_control, first_day, last_day, exported_at)": "('s', 'a', true, 1, 2, 3)",
        "links(user_id, key, is_device)": "('a', 'a', true), ('phone', 'a', true), ('customer', 'a', false)",
    }
    found = rows("views/experiment_sides", tables, "user_id, person, side")
    assert found == [("a", "a", "control"), ("phone", "a", "control")]
