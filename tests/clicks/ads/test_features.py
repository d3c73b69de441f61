"""The ad model's features on literal rows.

This is the test of sql/clicks/ads/timeline, sql/clicks/ads/catalog, sql/clicks/ads/daily_counts and
sql/clicks/running_counts.
"""

from datetime import date

import numpy as np
import pandas as pd
import pytest

from interest_tasks.clicks.ads import counts, features, history, store
from interest_tasks.clicks.ads.records import SLOTS
from interest_tasks.storage import database

LOG = """
CREATE TABLE people_searches AS SELECT *, 0 AS bucket, 1 AS page FROM (VALUES
    ('bob', 1, 'b', TIMESTAMP '2026-01-01 09:00:00', 'Acme  bikes'),
    ('ann', 2, 'a', '2026-01-01 10:00:00', 'acme bikes'),
    ('ann', 3, '1', '2026-01-02 10:00:00', 'red bike'),
    ('ann', 3, '2', '2026-01-02 10:01:00', 'acme bikes'),
    ('ann', 3, '3', '2026-01-02 10:02:00', 'tents')
) AS t(user_id, session_id, search_id, ts, query);
CREATE TABLE people_impressions AS
SELECT user_id, search_id, ts, ad_id, position, clicked, if(clicked, ts, NULL) AS clicked_at
FROM (VALUES
    ('b', 'acme', 1, true), ('a', 'acme', 2, true), ('1', 'acme', 1, false), ('1', 'unlisted', 2, true),
    ('2', 'acme', 1, true), ('2', 'new', 2, false), ('3', 'acme', 1, false)
) AS t(search_id, ad_id, position, clicked) JOIN people_searches USING (search_id);
CREATE TABLE ads AS FROM (VALUES
    ('acme', 'bike, helmet', 'www.acme-bikes.co.uk'), ('new', 'bike', 'shop.acne.example')
) AS t(ad_id, keywords, domain);
CREATE TABLE categories AS FROM (VALUES ('www.acme-bikes.co.uk', 'Bikes'), ('shop.acne.example', 'Bikes'))
    AS t(domain, category);
"""
USUAL = np.r_[0, 0, 0.5, [0.25] * (SLOTS - 3)]
"""The first position usually draws half a click, and the others a quarter."""
WINDOWS = {"validation_from": date(2026, 1, 2), "test_from": date(2026, 1, 3), "gap_minutes": 30}


def extract(changes="", search_id="2"):
    """Each ad's features on the page of that search."""
    with database.connect() as con:
        con.execute(LOG + changes)
        days = pd.date_range("2025-01-01", "2026-01-02").date.tolist()
        catalog = store.Catalog.of(database.query(con, "clicks/ads/catalog").to_arrow_table(), "en")
        rows = database.query(con, "clicks/ads/timeline", days=days, **WINDOWS).to_arrow_table()
        shard = store.Shard.of(store.encoded(rows, "en"), catalog)
        con.register("keyed", pd.DataFrame(counts.keyed(shard.timeline, shard.firsts, USUAL)))
        database.create_table(con, "daily_counts", "clicks/ads/daily_counts")
        running = database.query(con, "clicks/running_counts").to_arrow_table()
    everyone = np.frombuffer(counts.stored(running).tobytes(), counts.COUNT)
    search = rows["search_id"].to_pylist().index(search_id)
    x = features.features(shard.timeline, shard.pages(np.array([search])), everyone, USUAL)
    return {
        ad["ad_id"]: dict(zip(features.NAMES, row.tolist(), strict=True))
        for ad, row in zip(rows["ads"][search].as_py(), x, strict=True)
    }


@pytest.fixture(scope="module")
def worked():
    return extract()


def picked(found, expected):
    return {name: found[name] for name in expected} == pytest.approx(expected, rel=1e-5)


def test_an_ad_is_described_by_everyones_clicks_the_session_and_the_users_history(worked):
    assert picked(
        worked["acme"],
        {
            "slot": 2,
            "keywords_in_query": 1 / 2,
            "name_in_query": 1,
            "name_likeness": 1,
            "query_site_clickers": 2,
            "query_site_rate": (2 + 1) / (0.75 + 1),
            "ad_rate": (2 + 1) / (0.75 + 1),
            "last_clicks": 1,
            "last_recency": 1 / 61,
            "session_searches": 1,
            "session_site_shown": 1,
            "session_site_clicks": 0,
            "own_searches": 2,
            "own_rate": (2 + 2) / (1 + 2),
            "own_site_skips": 1,
            "own_site_rate": (1 + 0.3) / (0.75 + 0.3),
            "own_query_site_clicks": 1,
            "own_query_site_skips": 0,
            "interest_searches": 1,
            "interest_days": 1,
        },
    )


def test_a_new_ad_is_described_by_its_text_and_its_category(worked):
    assert picked(
        worked["new"],
        {
            "ad_users": 0,
            "ad_rate": 1,
            "own_site_shown": 0,
            "keywords_in_query": 1,
            "name_in_query": 0,
            "name_in_order": len("ace") / len("shopacne"),
            "subdomains": 1,
            "most_term_topic_reach": (2 + 1) / (0.75 + 1),
            "topic_clicks": 1,
        },
    )


@pytest.mark.parametrize(
    "changes",
    [
        "UPDATE people_impressions SET clicked = NOT clicked, clicked_at = ts WHERE search_id IN ('2', '3')",
        "DELETE FROM people_searches WHERE search_id = '3'",
        "DELETE FROM people_impressions WHERE ad_id = 'new'",
        "UPDATE people_impressions SET clicked = true, clicked_at = '2026-01-02 10:01' WHERE clicked_at IS NULL",
        "INSERT INTO people_impressions VALUES ('ann', '1', '2026-01-02 10:01:01', 'acme', 3, false, NULL)",
        "INSERT INTO people_impressions VALUES ('bob', 'b', '2026-01-02 12:00', 'acme', 3, true, '2026-01-02 12:00')",
    ],
)
def test_neither_its_own_click_nor_anything_later_changes_an_impression(worked, changes):
    assert extract(changes)["acme"] == worked["acme"]


def test_a_person_who_clicks_twice_is_one_clicker():
    found = extract("INSERT INTO people_impressions SELECT * FROM people_impressions WHERE search_id = 'b'")
    assert picked(found["acme"], {"ad_clickers": 2, "ad_reach": 3 / 1.75, "ad_rate": 4 / 2.25})


def test_what_one_person_did_is_never_counted_for_everyone():
    found = extract("UPDATE people_searches SET query = 'other' WHERE user_id = 'bob'")["acme"]
    assert picked(found, {"query_site_clickers": 0, "query_site_rate": 1, "own_query_site_clicks": 1})


@pytest.mark.parametrize(
    ("step", "read"), [("1 HOUR", history.MOST_SEARCHES), ("1 DAY", history.MOST_DAYS + 1)]
)
def test_a_history_is_read_only_so_far_back(step, read):
    earlier = f"""INSERT INTO people_searches SELECT 'ann', -n, 'n' || n,
        TIMESTAMP '2026-01-01 11:00' - n * INTERVAL {step}, 'bike', 0, 1 FROM range(1, 600) AS t(n)"""
    assert extract(earlier)["acme"]["own_searches"] == read
