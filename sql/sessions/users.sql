-- One row a user who can have something stored under $day: one with an event since two gaps before it.
-- Hashing is dear, so it is done here once a user.
WITH present AS (
    SELECT user_id FROM searches
    WHERE ts >= $day - to_minutes(2 * $gap)
    UNION
    SELECT user_id FROM ad_events
    WHERE ts >= $day - to_minutes(2 * $gap)
)

SELECT
    user_id,
    md5_number_lower(user_id) AS user_hash,
    (user_hash % 1024)::SMALLINT AS bucket
FROM present
