"""Every feature on one worked session, from literal rows.

This is the test of sql/clicks/features/session_features and sql/clicks/features/history_features.
"""

from datetime import date

import numpy as np
import pytest
from scipy import sparse

from interest_tasks.clicks.feature_list import FEATURES, TOPICS, VOCABULARY
from interest_tasks.clicks.features import searches
from interest_tasks.clicks.features.features import Extractor
from interest_tasks.clicks.topics.intents import Intents
from interest_tasks.clicks.topics.topics import Topics
from interest_tasks.storage import database

DAYS = [date(2026, 1, 1), date(2026, 1, 2), date(2026, 1, 3)]
LOG = """
CREATE TABLE people_searches AS SELECT *, 0 AS bucket FROM (VALUES
    ('bob', 1, 'b', TIMESTAMP '2026-01-01 09:00:00', 'bike  Helmet', 'leeds', 1),
    ('ann', 2, 'a', '2026-01-01 10:00:00', 'bike helmet', 'york', 1),
    ('bob', 3, 'c', '2026-01-02 09:00:00', 'bike helmet', 'leeds', 1),
    ('ann', 4, '1', '2026-01-02 10:00:00', 'jaguar', 'york', 1),
    ('ann', 4, '2', '2026-01-02 10:01:00', 'www.acme.com', 'york', 1),
    ('ann', 4, '3', '2026-01-02 10:03:00', 'buy red bike', 'york', 2),
    ('ann', 4, '4', '2026-01-02 10:03:30', 'bike helmet', 'york', 3)
) AS t(user_id, session_id, search_id, ts, query, location, page);
CREATE TABLE people_impressions AS
SELECT user_id, search_id, ts, ad_id, position, clicked, if(clicked, ts, NULL) AS clicked_at
FROM (VALUES
    ('b', 'bikes', 1, false), ('a', 'bikes', 1, true), ('c', 'bikes', 1, true),
    ('1', 'cats', 1, false),
    ('2', 'bikes', 1, false), ('2', 'cats', 2, true),
    ('3', 'bikes', 1, true), ('3', 'cats', 2, false), ('3', 'parts', 3, true),
    ('4', 'bikes', 1, true)
) AS t(search_id, ad_id, position, clicked) JOIN people_searches USING (search_id);
CREATE TABLE ads AS FROM (VALUES
    ('bikes', 'bike', 'bikes.example'), ('cats', 'jaguar', 'cats.example'), ('parts', 'gear', 'parts.example')
) AS t(ad_id, keywords, domain);
CREATE TABLE categories AS FROM (VALUES
    ('bikes.example', 'Vehicles/Bikes'), ('parts.example', 'Vehicles/Parts'),
    ('cats.example', 'Pets/Cats'), ('cats.example', 'Vehicles/Cars')
) AS t(domain, category);
CREATE TABLE vocabulary AS SELECT kind, md5_number_lower(text) AS key, id FROM (VALUES
    ('term', 'bike', 0), ('term', 'helmet', 1), ('term', 'jaguar', 2), ('location', 'york', 0),
    ('domain', 'bikes.example', 0), ('domain', 'cats.example', 1), ('domain', 'parts.example', 2)
) AS t(kind, text, id);
CREATE TABLE sites AS SELECT md5_number_lower('jaguar') AS key;
"""


def topics(first="Vehicles"):
    """Vehicles and intent 0 are bike, Pets and intent 1 are jaguar, and helmet is half and half."""
    weights = np.zeros((VOCABULARY, TOPICS), np.float32)
    weights[:3, :2] = [[1, 0], [0.5, 0.5], [0, 1]]
    intents = Intents(sparse.csr_array(weights[:, :2]), np.arange(2))
    even = np.full(TOPICS, 1 / TOPICS)
    return Topics([first, "Pets"], np.stack([weights, weights]), intents, even, even)


def extract(changes="", stand_ins=False):
    with database.connect() as con:
        con.execute(LOG + changes)
        searches.load(con, DAYS, "en")
        database.create_table(con, "daily_counts", "clicks/context/daily_counts")
        database.create_table(con, "running_counts", "clicks/running_counts")
        con.execute("CREATE TABLE chosen AS FROM searches")
        rows = (
            Extractor(topics("bike" if stand_ins else "Vehicles"), 0.25, stand_ins, "en")
            .extract(con)
            .to_pylist()
        )
    return {row["search_id"]: {name: row[name] for name in FEATURES} for row in rows}


@pytest.fixture(scope="module")
def worked():
    return extract()


def padded(*values, width=TOPICS):
    return [*values, *[0] * (width - len(values))]


def two_topics(first, second, others):
    return [first, second, *[others] * (TOPICS - 2)]


# Yesterday's two users both typed "bike helmet" once and saw one ad, and one of them clicked.
RATE, FIRST_RATE = round(1.25 / 3 * 1e6), 1.5 / 4 * 1e6
EXPECTED = {
    "step": 4,
    "term_count": 2,
    "query_terms": [0, 1],
    "is_url": 0,
    "query_type": [1, 0, 0],
    "location": [0],
    "similarity": 1 / np.sqrt(2 * 3),
    "overlap": 1 / 2,
    "query_categories": padded(0.75, 0.25),
    "query_intents": padded(0.75, 0.25),
    "first_terms": [2],
    "first_seconds": 210,
    "previous_1_page": 2,
    "previous_1_seconds": 30,
    "previous_1_ads": 3,
    "previous_1_clicked": 1,
    "previous_1_clicks": 2,
    "previous_1_clicks_by_rank": padded(1, 0, 1, width=8),
    "previous_1_domains": [0, 2],
    "previous_1_ad_categories": padded(1),
    "previous_1_ad_intents": padded(1),
    "previous_2_page": 1,
    "previous_2_seconds": 150,
    "previous_2_ads": 2,
    "previous_2_clicked": 1,
    "previous_2_clicks": 1,
    "previous_2_clicks_by_rank": padded(0, 1, width=8),
    "previous_2_domains": [1],
    "previous_2_ad_categories": padded(0.5, 0.5),
    "previous_2_ad_intents": padded(0, 1),
    "repeated_ads": 2,
    "session_ads": 6,
    "session_clicks": 3,
    "session_click_rate": 0.5,
    "streak_clicks": 3,
    "streak_searches": 2,
    "searches_since_click": 1,
    "ads_by_rank": padded(3, 2, 1, width=8),
    "clicks_by_rank": padded(1, 1, 1, width=8),
    "click_rate_by_rank": padded(1 / 3, 1 / 2, 1, width=8),
    "session_query_categories": two_topics(0.4774, 0.4774, 0.003759),
    "session_query_intents": two_topics(0.4774, 0.4774, 0.003759),
    "session_ad_categories": two_topics(0.9908, 0.007801, 0.0001219),
    "session_ad_intents": two_topics(0.4774, 0.4774, 0.003759),
    "trail": padded(1),
    "query_length": 11,
    "page": 3,
    "user_history": [4, (3 + 2.5) / 14, (3 + 2.5) / 37],
    "user_recent": [3, 3, 30, 30],
    "own_query": [1, 625_000, 1, 1, 4],
    "own_terms": [625_000, 750_000, 687_500, 1, 2, 2, 1, 3, 1, 1],
    "own_pairs": [625_000, 625_000, 625_000, 1, 1, 1, 1, 1, 4, 1],
    "query_history": [2, 2, RATE, FIRST_RATE, 1e6],
    "term_history": [*[RATE] * 3, *[FIRST_RATE] * 3, 1e6, 1e6, 2, 2, 2, 0, FIRST_RATE, 2],
    "pair_history": [*[RATE] * 3, *[FIRST_RATE] * 3, 1e6, 1e6, 2, 2, 1, 0, FIRST_RATE, 2],
}
SMOOTHED = {f"session_{of}_{topic}" for of in ("query", "ad") for topic in ("categories", "intents")}
"""Their weights are given to four digits."""


@pytest.mark.parametrize("name", FEATURES)
def test_each_feature_of_the_fourth_search(worked, name):
    assert worked["4"][name] == pytest.approx(EXPECTED[name], rel=1e-3 if name in SMOOTHED else 1e-5)


def test_a_first_search_knows_nothing_of_the_session_before(worked):
    for name, feature in FEATURES.items():
        if feature.level in ("previous", "context"):
            assert not np.any(worked["1"][name] or 0), name


def test_query_types_follow_the_rules(worked):
    assert [worked[n]["query_type"] for n in "1234"] == [[0, 1, 0], [0, 1, 0], [0, 0, 1], [1, 0, 0]]
    assert [worked[n]["is_url"] for n in "1234"] == [0, 1, 0, 0]


def test_the_trail_is_undecided_until_another_click_settles_it(worked):
    assert worked["3"]["trail"] == padded(0.5, 0.5)


def test_a_search_without_a_click_ends_a_streak():
    found = extract("UPDATE people_impressions SET clicked = false WHERE search_id = '3'")["4"]
    assert [found[name] for name in ("streak_clicks", "streak_searches", "searches_since_click")] == [0, 0, 2]


@pytest.mark.parametrize(("ts", "step"), [("10:13:00", 4), ("10:13:01", 1)])
def test_a_pause_of_more_than_ten_minutes_starts_a_session(ts, step):
    assert (
        extract(f"UPDATE people_searches SET ts = '2026-01-02 {ts}' WHERE search_id = '4'")["4"]["step"]
        == step
    )


def test_a_session_lasts_eight_hours_at_most():
    found = extract("""INSERT INTO people_searches SELECT 'cy', 5, 'n' || n,
        TIMESTAMP '2026-01-03' + to_minutes(10 * n), 'bike', NULL, 1, 0 FROM range(50) AS t(n)""")
    assert [found[f"n{n}"]["step"] for n in (47, 48, 49)] == [48, 1, 2]


@pytest.mark.parametrize(
    "changes",
    [
        "DELETE FROM people_impressions WHERE search_id IN ('3', '4')",
        "UPDATE people_impressions SET clicked = NOT clicked, clicked_at = ts WHERE search_id IN ('3', '4')",
        "DELETE FROM people_searches WHERE search_id = '4'",
        "UPDATE people_searches SET query = 'buy red bike' WHERE search_id = '4'",
        "INSERT INTO people_searches VALUES ('bob', 9, 'd', '2026-01-02 11:00', 'buy red bike', 'york', 1, 0)",
        """UPDATE people_impressions SET clicked = true, clicked_at = '2026-01-02 10:03:01'
        WHERE search_id = '1' OR (search_id = 'b')""",
    ],
)
def test_neither_its_own_ads_nor_later_events_change_a_search(worked, changes):
    assert extract(changes)["3"] == worked["3"]


def test_what_one_person_typed_is_never_counted_for_everyone():
    found = extract("UPDATE people_searches SET query = 'other' WHERE user_id = 'bob'")["4"]
    assert found["query_history"] == [None, 0, None, None, None]
    assert found["own_query"] == EXPECTED["own_query"]


def test_keywords_stand_in_for_categories():
    found = extract(stand_ins=True)["4"]
    assert found["previous_1_ad_categories"][0] == pytest.approx((1 + 1 / TOPICS) / 2)
    assert found["previous_2_ad_categories"] == pytest.approx([1 / TOPICS] * TOPICS)
