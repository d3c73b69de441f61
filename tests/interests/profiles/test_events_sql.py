"""From a person's events to the evidence that they give."""

from datetime import date
from hashlib import md5

import pytest

from interest_tasks.sessions.snapshot import BUCKETS, shard_filter
from tests.sql_rows import rows

ITEM_DAYS = {
    "item_days(user_id, day, item_id, event)": """
        ('a', DATE '2006-03-09', 'club', 'view'), ('a', '2006-03-05', 'club', 'view'),
        ('a', '2006-03-07', 'tee', 'cart'), ('a', '2006-03-09', 'unjudged', 'view'),
        ('a', '2006-03-04', 'club', 'purchase'), ('b', '2006-03-07', 'club', 'purchase')"""
}
VERDICTS = {
    "item_verdicts(item_id, label_id, strength, view_weight, on_topic)": """
        ('club', 'golf', 0.8, 0.5, true), ('tee', 'golf', 0.2, 0.5, false), ('tee', 'shirts', 0.4, 0.5, false)"""
}


def day(number):
    return date(2006, 3, number)


def test_an_item_counts_once_a_day_as_the_furthest_that_the_user_went():
    events = {
        "people_events(user_id, ts, item_id, event, bucket)": """
            ('a', TIMESTAMP '2006-03-02 10:00', 'club', 'purchase', 1), ('a', '2006-03-02 11:00', 'club', 'cart', 1),
            ('a', '2006-03-02 23:59:59', 'club', 'view', 1), ('a', '2006-03-03 00:00', 'club', 'view', 1),
            ('b', '2006-03-02 10:00', 'club', 'cart', 0), ('b', '2006-03-02 10:00', 'club', 'view', 0),
            ('b', '2006-03-01 23:59:59', 'too old', 'cart', 0)"""
    }
    assert rows("interests/profiles/item_days", events, order=None, first=day(2)) == [
        ("a", day(2), "club", "purchase", 1),
        ("a", day(3), "club", "view", 1),
        ("b", day(2), "club", "cart", 0),
    ]


@pytest.mark.parametrize("shards", [1, 3, 11, 1024])
def test_an_event_goes_to_the_shard_that_has_its_persons_searches(shards):
    buckets = ", ".join(f"('a', 0, 'view', 'club', NULL, {bucket}::SMALLINT)" for bucket in range(BUCKETS))
    events = {"people_events(user_id, ts, event, item_id, search_id, bucket)": buckets}
    split = {"shards": shards, "buckets": BUCKETS}
    for bucket, shard in rows("interests/profiles/items/sharded_events", events, "bucket, shard", **split):
        first, last = shard_filter(shard, shards)
        assert first <= bucket <= last


def test_each_user_has_the_day_of_their_last_event():
    assert rows("interests/profiles/last_events", ITEM_DAYS, order=None) == [("a", day(9)), ("b", day(7))]


def test_a_sample_has_all_the_rows_of_the_people_in_its_buckets():
    days = {
        "item_days(user_id, day, item_id, event, bucket)": "('a', 1, 'x', 'view', 6), ('b', 1, 'x', 'view', 7)"
    }
    assert rows("interests/profiles/sampled_item_days", days, "user_id", buckets=7) == [("a",)]

    buckets = {one: int.from_bytes(md5(one.encode()).digest()[8:], "little") % 1024 for one in "ab"}
    first = min(buckets, key=buckets.get)
    searches = {
        "scored_searches(user_id, session, day, query)": ", ".join(
            f"('{one}', 0, 3, 'z'), ('{one}', 1, 2, 'y'), ('{one}', 2, 1, 'old')" for one in "ab"
        )
    }
    found = rows(
        "interests/profiles/sampled_searches", searches, order=None, since=2, buckets=buckets[first] + 1
    )
    assert found == [(first, 0, 3, "z"), (first, 1, 2, "y")]


def test_evidence_fades_with_age_ends_with_the_window_and_is_less_for_a_busy_user():
    numbers = {
        "numbered_users(user_id, user_number)": "('a', 0), ('b', 1)",
        "numbered_labels(label_id, label_number)": "('golf', 0), ('shirts', 1)",
    }
    weights = {"today": day(9), "days": 5, "half_life": 2, "cart_weight": 3, "busy": 2.75}
    # The four rows of "a" in the window weigh 1 + 0.25 + 0.5 + 1, which is `busy`, and so halves their totals.
    expected = [
        (0, 0, (1.25 * 0.8 * 0.5 + 0.5 * 0.2 * 3) / 2, 2, 0.5, False, 0, 4),
        (0, 1, 0.5 * 0.4 * 3 / 2, 0, 0, False, -1, -1),
        (1, 0, 0.5 * 0.8 * 3 / (1 + 0.5 / 2.75), 1, 1, True, 2, 2),
    ]
    found = rows("interests/profiles/event_evidence", ITEM_DAYS | VERDICTS | numbers, order=None, **weights)
    assert found == [pytest.approx(row) for row in expected]


def test_a_users_items_come_on_topic_first_and_purchases_before_views_by_title_or_else_id():
    tables = ITEM_DAYS | VERDICTS | {"catalogue(item_id, title)": "('club', 'Driver'), ('tee', '')"}
    assert rows("interests/profiles/user_items", tables, order=None, user_id="a", first=day(4)) == [
        ("golf", "Driver", [day(4)], True, "purchase"),
        ("golf", "Driver", [day(5), day(9)], True, "view"),
        ("shirts", "tee", [day(7)], False, "cart"),
        ("golf", "tee", [day(7)], False, "cart"),
    ]
    assert rows("interests/profiles/user_items", tables, user_id="b", first=day(8)) == []


def test_a_labels_digest_changes_with_its_own_items_and_not_with_their_order():
    def digests(*verdicts):
        return dict(
            rows("interests/profiles/items/verdict_digests", dict.fromkeys(VERDICTS, ", ".join(verdicts)))
        )

    club, tee = "('club', 'golf', 0.8, 0.5, true)", "('tee', 'golf', 0.2, 0.5, false)"
    sofa = "('sofa', 'home', 0.4, 0.5, true)"
    before, after = digests(club, tee, sofa), digests(club, tee.replace("false", "true"), sofa)
    assert digests(sofa, tee, club) == before
    assert (after["home"] == before["home"], after["golf"] == before["golf"]) == (True, False)
