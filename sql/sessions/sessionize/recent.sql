-- One row a search or ad event that is recent enough to be in a session stored under $day,
-- by a user in the buckets from $first to $last.
-- noqa: disable=AM04
SELECT
    events.*,
    users.user_hash,
    users.bucket
FROM events
INNER JOIN users ON events.user_id = users.user_id AND events.ts >= users.since
WHERE events.ts >= $day - to_minutes(24 * 60 + 3 * $gap) AND users.bucket BETWEEN $first AND $last
