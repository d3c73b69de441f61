-- One row a search stored under the day, in the order that lets a shard skip other users.
SELECT * EXCLUDE (user_hash, given_id, is_stored) FROM placed
WHERE is_stored
ORDER BY bucket, user_hash, ts
