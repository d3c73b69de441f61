-- One row a *visit*: a user and one of $days under which something of theirs can be stored, as they have an
-- event from two gaps before it on. Each visit is sessionized apart, so that no day depends on a later one.
-- Visits are numbered in the order in which their rows are stored.
-- `since` is how far back a visit's rows are read. Only someone who searched just before midnight can have a
-- session that began on an earlier day. Hashing is slow, so it is done here, once a visit.
-- noqa: disable=RF04
WITH seen AS (
    SELECT
        user_id,
        ts,
        'searches' AS source
    FROM searches
    UNION ALL
    SELECT
        user_id,
        ts,
        'impressions' AS source
    FROM impressions
    UNION ALL
    SELECT
        user_id,
        ts,
        'clicks' AS source
    FROM clicks
),

last_seen AS MATERIALIZED (
    SELECT
        user_id,
        source,
        ts::DATE AS day,
        max(ts) AS last_ts
    FROM seen
    GROUP BY user_id, source, day
),

dated AS (
    SELECT
        user_id,
        source,
        day,
        FALSE AS is_before
    FROM last_seen
    UNION ALL
    SELECT
        user_id,
        source,
        day + 1 AS day,
        TRUE AS is_before
    FROM last_seen
    WHERE (last_ts + to_minutes(2 * $gap))::DATE > last_seen.day
),

visits AS (
    SELECT
        user_id,
        day,
        bool_or(source = 'searches') AS searched,
        bool_or(source = 'impressions') AS saw_ads,
        bool_or(source = 'clicks') AS clicked_ads,
        md5_number_lower(user_id) AS user_hash,
        (user_hash % 1024)::SMALLINT AS bucket,
        day - to_minutes(
            CASE
                WHEN bool_or(source = 'searches' AND is_before) THEN 24 * 60 + 3 * $gap
                WHEN bool_or(is_before) THEN 2 * $gap
                ELSE 0
            END
        ) AS since
    FROM dated
    WHERE day IN (SELECT unnest($days))
    GROUP BY user_id, day
    ORDER BY day, bucket, user_hash
)

SELECT
    *,
    (row_number() OVER ())::INTEGER AS visit
FROM visits
