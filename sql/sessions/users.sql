-- One row a user who can have something stored under $day: one with an event since two gaps before it.
-- Hashing is dear, so it is done here once a user.
WITH seen AS (
    SELECT
        user_id,
        1 AS source
    FROM searches
    WHERE ts >= $day - to_minutes(2 * $gap)
    UNION ALL
    SELECT
        user_id,
        2 AS source
    FROM impressions
    WHERE ts >= $day - to_minutes(2 * $gap)
    UNION ALL
    SELECT
        user_id,
        4 AS source
    FROM clicks
    WHERE ts >= $day - to_minutes(2 * $gap)
)

SELECT
    user_id,
    bit_or(source) AS sources,
    md5_number_lower(user_id) AS user_hash,
    (user_hash % 1024)::SMALLINT AS bucket
FROM seen
GROUP BY user_id
