-- One row per search and key: the hash of its query, of each term, and of each pair of terms. The columns
-- from `own_searches` on describe the same user's earlier searches with that key.
WITH keyed AS (
    SELECT
        search,
        user_id,
        ts,
        impressions_that_day,
        clicked_that_day,
        len(known_ads) AS ads,
        known_click,
        unnest([query_key] || terms || pairs) AS key,
        -- Beside each key: 0 for the query, 1 for a term, 2 for a pair. Numbers sort faster than text.
        unnest(list_resize([0], 1 + len(terms), 1) || list_resize([]::INT[], len(pairs), 2)) AS kind
    FROM searches
)

SELECT
    search,
    key,
    ['query', 'term', 'pair'][kind + 1]::ENUM('query', 'term', 'pair') AS kind,
    ts::DATE AS day,
    impressions_that_day,
    clicked_that_day,
    count(*) OVER earlier AS own_searches,
    coalesce(sum(known_click::INT) OVER earlier, 0)::INT AS own_clicks,
    lag(known_click) OVER in_order AS last_clicked,
    lag(ads) OVER in_order AS last_ads,
    search - lag(search) OVER in_order AS searches_ago
FROM keyed
WINDOW
    in_order AS (PARTITION BY user_id, key ORDER BY search),
    earlier AS (in_order ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
