-- One row is a user, with a number that changes when their history does.
SELECT
    user_id,
    bucket,
    (sum(hash(session_id, ts, query)) % 9223372036854775807)::BIGINT AS signature
FROM people_searches
GROUP BY user_id, bucket
