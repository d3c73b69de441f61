-- One row a search stored under the day, in the order that lets a shard skip other users.
SELECT
    user_id,
    ts,
    query,
    search_id,
    location,
    page,
    bucket,
    session_id,
    open_on,
    all_day
FROM placed
WHERE is_stored
ORDER BY bucket, user_hash, ts
