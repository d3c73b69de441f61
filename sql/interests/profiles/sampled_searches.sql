-- One row is a search from the day $since on, by a user in the first $buckets buckets. Their order is kept.
SELECT
    user_id,
    session,
    day,
    query
FROM scored_searches
WHERE day >= $since AND md5_number_lower(user_id) % 1024 < $buckets
