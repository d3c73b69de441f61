-- One row is one of `item_days`, for the users in the first $buckets buckets.
SELECT
    user_id,
    day,
    item_id,
    event
FROM item_days
WHERE bucket < $buckets
