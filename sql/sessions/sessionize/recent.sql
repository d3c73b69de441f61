-- One row a visit and a search or ad event that is recent enough to be in a session stored under its day,
-- for the users in the buckets from $first to $last.
-- noqa: disable=AM04
WITH dates AS (
    SELECT
        *,
        day - unnest(generate_series(0, day - since::DATE))::INTEGER AS date_read
    FROM users
    WHERE bucket BETWEEN $first AND $last
)

SELECT
    events.*,
    dates.visit,
    dates.day,
    dates.user_hash,
    dates.bucket
FROM events
INNER JOIN dates ON events.user_id = dates.user_id AND events.ts::DATE = dates.date_read
WHERE events.ts >= dates.since
