from dataclasses import replace

import pytest

from interest_tasks.simulate.logs import simulate
from interest_tasks.simulate.scenario import AWKWARD, SMALL
from tests.simulate.test_logs import TINY, contents, load

STORE = replace(SMALL, searches=10_000, users=2_000, days=10, events=60_000)
OWN_SHARE = """SELECT event, avg((held.user_id IS NOT NULL)::INT)
    FROM events JOIN true_items USING (item_id) LEFT JOIN true_user_interests AS held USING (user_id, interest)
    GROUP BY event"""


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return load(tmp_path_factory.mktemp("store"), STORE)


def test_events_leave_the_searches_and_ads_as_they_are(tmp_path):
    for name, events in (("without", 0), ("with", 500), ("again", 500)):
        simulate(tmp_path / name, replace(TINY, events=events))
    without, with_events = contents(tmp_path / "without"), contents(tmp_path / "with")
    assert all(
        without[f"{name}.csv"] == with_events[f"{name}.csv"] for name in ("searches", "impressions", "ads")
    )
    assert with_events == contents(tmp_path / "again")


@pytest.mark.parametrize(
    "scenario", [replace(TINY, searches=1, users=1), replace(AWKWARD, searches=90, users=9, days=4)]
)
def test_the_smallest_shops_can_be_written(tmp_path, scenario):
    assert len(simulate(tmp_path, replace(scenario, events=1), daily=True)) == 7


def test_much_revenue_is_from_people_who_never_search(store):
    [(events, share)] = store(
        """SELECT count(*), sum(value) FILTER (searched = 0) / sum(value) FROM events
        JOIN (SELECT user_id, sum(searches) OVER (PARTITION BY person) AS searched FROM true_users) USING (user_id)"""
    )
    assert events == pytest.approx(STORE.events, rel=0.1)
    assert 0.25 < share < 0.4


def test_purchases_follow_interests_unless_told_not_to(store, tmp_path):
    real = dict(store(OWN_SHARE))
    random = dict(load(tmp_path, replace(STORE, purchases_follow_interests=False))(OWN_SHARE))
    assert real["purchase"] > 0.55 > real["view"] > 0.35
    assert random["view"] > 0.35 and random["purchase"] < 0.2


def test_some_orders_have_several_items_and_some_come_twice(store):
    [(several, twice)] = store(
        """SELECT avg((items > 1)::INT), avg((lines = 2 * items)::INT) FROM (
            SELECT count(DISTINCT item_id) AS items, count(*) AS lines FROM events
            WHERE event = 'purchase' GROUP BY order_id HAVING count(DISTINCT user_id) = 1)"""
    )
    assert several > 0.15 and twice == pytest.approx(0.04, abs=0.015)


def test_an_opened_result_follows_its_own_search(store):
    assert store(
        """SELECT bool_and(e.user_id = s.user_id AND e.ts > s.ts AND event = 'view')
        FROM events AS e JOIN searches AS s USING (search_id)"""
    ) == [(True,)]


def test_links_are_true_but_for_one_kiosk(store):
    crowds = "SELECT user_id FROM identities GROUP BY user_id HAVING count(*) > 1"
    assert len(store(crowds)) == 1
    assert store(
        f"""SELECT max(people), max(devices) FROM (
            SELECT count(DISTINCT person) AS people, count(*) AS devices
            FROM identities JOIN true_users USING (user_id) WHERE user_id NOT IN ({crowds}) GROUP BY person_id)"""
    ) == [(1, 2)]
