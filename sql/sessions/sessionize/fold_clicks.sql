-- One row an impression, clicked if it says so or if a click is for it.
--
-- A click is for an impression of that ad to that user: one of the search that it names, or else the latest
-- before it, or else the first one after it within a minute, as two servers' clocks differ.
WITH numbered AS MATERIALIZED (
    SELECT
        *,
        row_number() OVER (ORDER BY user_id, ad_id, ts, search_id, position, clicked) AS number
    FROM impressions
    SEMI JOIN clicks ON impressions.user_id = clicks.user_id AND impressions.ad_id = clicks.ad_id
),

matches AS (
    SELECT
        clicks.ts,
        arg_min(
            numbered.number,
            (
                numbered.search_id IS DISTINCT FROM clicks.search_id AND clicks.search_id IS NOT NULL,
                numbered.ts > clicks.ts,
                abs(epoch_us(clicks.ts) - epoch_us(numbered.ts)),
                numbered.number
            )
        ) AS number
    FROM clicks
    INNER JOIN numbered ON clicks.user_id = numbered.user_id AND clicks.ad_id = numbered.ad_id
    WHERE
        numbered.ts <= clicks.ts + INTERVAL 1 MINUTE
        AND coalesce(numbered.search_id = clicks.search_id, TRUE)
    GROUP BY clicks.user_id, clicks.ad_id, clicks.search_id, clicks.ts
),

first_clicks AS (
    SELECT
        number,
        min(ts) AS ts
    FROM matches
    GROUP BY number
)

SELECT
    numbered.user_id,
    numbered.ts,
    numbered.ad_id,
    numbered.search_id,
    numbered.position,
    numbered.clicked OR first_clicks.ts IS NOT NULL AS clicked,
    coalesce(first_clicks.ts, CASE WHEN numbered.clicked THEN numbered.ts END) AS clicked_at
FROM numbered
LEFT JOIN first_clicks ON numbered.number = first_clicks.number
UNION ALL BY NAME
SELECT
    impressions.user_id,
    impressions.ts,
    impressions.ad_id,
    impressions.search_id,
    impressions.position,
    impressions.clicked,
    CASE WHEN impressions.clicked THEN impressions.ts END AS clicked_at
FROM impressions
ANTI JOIN clicks ON impressions.user_id = clicks.user_id AND impressions.ad_id = clicks.ad_id
