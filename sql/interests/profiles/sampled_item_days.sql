-- One row is one of `item_days`, for the users in the first $buckets buckets.
SELECT
    user_id,
    day,
    item_id,
    event
FROM item_days
WHERE md5_number_lower(user_id) % 1024 < $buckets
