"""The queries that write the files behind `searched`, `located`, `viewed`, `carted` and `bought`."""

from datetime import date
from hashlib import md5

from tests.sql_rows import rows

TODAY = date(2006, 3, 5)
USERS = {"numbered_users(user_id, user_number, active)": "('a', 1, true), ('b', 0, true), ('idle', 2, false)"}
SEARCHES = {
    "people_searches(user_id, ts, query, location)": """
        ('a', TIMESTAMP '2006-03-05 23:59:59', 'golf', ' Leeds '), ('a', '2006-03-06 00:00:00', 'late', 'Bath'),
        ('b', '2006-03-02', 'rug', ' '), ('b', '2006-03-03', 'lamp', NULL)"""
}
EVENTS = {
    "people_events(user_id, ts, event, item_id)": """
        ('a', TIMESTAMP '2006-03-05 23:59:59', 'view', 'club'), ('a', '2006-03-06', 'view', 'club'),
        ('b', '1999-03-01', 'cart', 'ball'), ('b', '2006-03-01', 'view', 'no label'),
        ('idle', '2006-03-01', 'cart', 'ball')"""
}


def day(number):
    return date(2006, 3, number)


def device(user_id):
    return int.from_bytes(md5(user_id.encode()).digest()[8:], "little")


def test_each_device_of_an_active_person_comes_once_in_the_order_of_lookup():
    links = {"links(user_id, key)": "('a', 'a'), ('phone', 'a'), ('tv', 'idle'), ('idle', 'idle')"}
    expected = [("a", 1, device("a")), ("a", 1, device("phone")), ("b", 0, device("b"))]
    found = rows("audiences/activity/devices", USERS | links, order=None)
    assert found == sorted(expected, key=lambda row: row[2])


def test_a_search_has_its_device_and_its_day():
    assert rows("audiences/activity/searches", SEARCHES) == [
        ("a", device("a"), day(5), "golf"),
        ("a", device("a"), day(6), "late"),
        ("b", device("b"), day(2), "rug"),
        ("b", device("b"), day(3), "lamp"),
    ]


def test_a_place_has_one_spelling_and_a_blank_is_none():
    found = rows("audiences/activity/places", SEARCHES, order=None)
    assert found == [("bath", "a", device("a"), day(6)), ("leeds", "a", device("a"), day(5))]


def test_common_places_go_by_active_people_and_not_devices_and_ties_go_by_name():
    places = {
        "devices(device, user_number)": "(0, 0), (1, 1), (2, 2), (3, 0)",
        "places(topic, device)": """
            ('home', 0), ('home', 0), ('home', 3), ('home', 9), ('york', 0), ('york', 1), ('york', 2),
            ('leeds', 0), ('leeds', 1), ('leeds', 3), ('bath', 0), ('bath', 1)""",
    }
    for most, expected in ((9, [("york",), ("bath",), ("leeds",)]), (2, [("york",), ("bath",)])):
        assert rows("audiences/activity/common_places", places, order=None, people=2, most=most) == expected


def test_an_event_counts_for_each_label_of_its_item_however_old_it_is():
    labels = {"item_labels(item_id, label_id)": "('club', 'Golf'), ('club', 'sport'), ('ball', 'Golf')"}
    assert rows("audiences/activity/events", USERS | EVENTS | labels, order=None, today=TODAY) == [
        ("cart/golf", "b", 0, date(1999, 3, 1)),
        ("view/golf", "a", 1, day(5)),
        ("view/sport", "a", 1, day(5)),
    ]


def test_each_kind_of_event_is_listed_once():
    assert rows("audiences/activity/event_kinds", EVENTS, order=None) == [("cart",), ("view",)]
