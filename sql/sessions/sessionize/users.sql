-- One row a user who can have something stored under $day: one with an event from two gaps before it on.
-- `since` is how far back their rows are read. Only someone who searched just before midnight can have a
-- session that began on an earlier day. Hashing is slow, so it is done here, once a user.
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
)

SELECT
    user_id,
    bool_or(source = 'searches') AS searched,
    bool_or(source = 'searches' AND ts < $day) AS searched_before_midnight,
    bool_or(source = 'impressions') AS saw_ads,
    bool_or(source = 'clicks') AS clicked_ads,
    md5_number_lower(user_id) AS user_hash,
    (user_hash % 1024)::SMALLINT AS bucket,
    $day - to_minutes(CASE WHEN searched_before_midnight THEN 24 * 60 + 3 * $gap ELSE 2 * $gap END) AS since
FROM seen
WHERE ts >= $day - to_minutes(2 * $gap)
GROUP BY user_id
