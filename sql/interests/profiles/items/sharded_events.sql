-- One row is an event, with which of $shards equal runs of the $buckets buckets its person is in.
SELECT
    user_id,
    ts,
    event,
    item_id,
    search_id,
    bucket,
    ((bucket::INT + 1) * $shards - 1) // $buckets AS shard
FROM people_events
