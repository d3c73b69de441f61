-- One row a user who can have something stored under $day: one with an event since two gaps before it.
-- `sources` has a bit each for searches, impressions, clicks and searches before midnight. Only users with
-- the last need their earlier rows. Hashing is dear, so it is done here, once a user.
WITH seen AS (
    SELECT
        user_id,
        CASE WHEN ts < $day THEN 9 ELSE 1 END AS marks
    FROM searches
    WHERE ts >= $day - to_minutes(2 * $gap)
    UNION ALL
    SELECT
        user_id,
        2 AS marks
    FROM impressions
    WHERE ts >= $day - to_minutes(2 * $gap)
    UNION ALL
    SELECT
        user_id,
        4 AS marks
    FROM clicks
    WHERE ts >= $day - to_minutes(2 * $gap)
)

SELECT
    user_id,
    bit_or(marks) AS sources,
    md5_number_lower(user_id) AS user_hash,
    (user_hash % 1024)::SMALLINT AS bucket,
    $day - to_minutes(CASE WHEN sources & 8 > 0 THEN 24 * 60 + 3 * $gap ELSE 2 * $gap END) AS since
FROM seen
GROUP BY user_id
