-- One row per chosen search, in order: the click rates before it. The user's own rates count up to their last
-- search, and everyone's to the end of the day before. A rate with few searches behind it is drawn towards
-- $base_rate, that of the training window. Rates are whole millionths, so that they add up alike in any
-- order.
WITH users AS (
    SELECT
        search,
        count(*) OVER earlier AS searches,
        sum(len(known_ads)) OVER earlier AS ads,
        count_if(known_click) OVER earlier + 10 * $base_rate AS smoothed_clicks,
        count_if(known_click) OVER (in_order ROWS BETWEEN 5 PRECEDING AND 1 PRECEDING) AS clicks_in_5,
        count_if(known_click) OVER (in_order ROWS BETWEEN 30 PRECEDING AND 1 PRECEDING) AS clicks_in_30,
        epoch(ts - lag(ts) OVER in_order) AS since_search,
        epoch(ts - max(if(known_click, ts, NULL)) OVER earlier) AS since_click
    FROM searches
    WINDOW
        in_order AS (PARTITION BY user_id ORDER BY search),
        earlier AS (in_order ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
),

wanted AS (
    SELECT *
    FROM keys
    WHERE search IN (SELECT chosen.search FROM chosen)
),

known AS (
    SELECT *
    FROM running_counts
    WHERE key IN (SELECT wanted.key FROM wanted)
),

rates AS (
    SELECT
        k.*,
        coalesce(c.users, 0) AS users,
        c.searches,
        (1e6 * c.ads / c.searches)::BIGINT AS ads,
        (1e6 * (c.clicks + $base_rate) / (c.searches + 1))::INT AS rate,
        (1e6 * (c.first_clicks + 2 * $base_rate) / (c.users + 2))::INT AS first_rate,
        (1e6 * (k.own_clicks + $base_rate) / nullif(k.own_searches + 1, 1))::INT AS own_rate
    FROM wanted AS k
    ASOF LEFT JOIN known AS c ON k.key = c.key AND k.day > c.day
),

by_kind AS (
    SELECT
        search,
        kind,
        [
            min(rate), max(rate), avg(rate), min(first_rate), max(first_rate), avg(first_rate),
            min(ads), max(ads), min(users), max(users), count(rate), count(*) - count(rate),
            -- The rarest key's rate, and the users of the key with the best rate. Ties go by key, which is
            -- packed into the same integer because comparing a struct is much slower.
            arg_min(first_rate, (searches::HUGEINT << 64) + key),
            arg_max(users, (first_rate::HUGEINT << 64) + key)
        ]::FLOAT[] AS everyone,
        [
            min(own_rate), max(own_rate), avg(own_rate), min(own_searches), max(own_searches),
            max(own_clicks),
            avg(last_clicked::INT),
            max(last_ads),
            min(searches_ago),
            count(own_rate) / count(*)
        ]::FLOAT[] AS own
    FROM rates
    WHERE kind != 'query'
    GROUP BY search, kind
)

SELECT
    [u.searches, u.smoothed_clicks / (u.searches + 10), u.smoothed_clicks / (u.ads + 30)] AS user_history,
    [u.clicks_in_5, u.clicks_in_30, u.since_search, u.since_click] AS user_recent,
    [q.own_searches, q.own_rate, q.last_clicked::INT, q.last_ads, q.searches_ago] AS own_query,
    [q.searches, q.users, q.rate, q.first_rate, q.ads] AS query_history,
    coalesce(t.own, list_resize([]::FLOAT[], 10)) AS own_terms,
    coalesce(p.own, list_resize([]::FLOAT[], 10)) AS own_pairs,
    coalesce(t.everyone, list_resize([]::FLOAT[], 14)) AS term_history,
    coalesce(p.everyone, list_resize([]::FLOAT[], 14)) AS pair_history
FROM rates AS q
INNER JOIN users AS u ON q.search = u.search
LEFT JOIN by_kind AS t ON q.search = t.search AND t.kind = 'term'
LEFT JOIN by_kind AS p ON q.search = p.search AND p.kind = 'pair'
WHERE q.kind = 'query'
ORDER BY q.search
