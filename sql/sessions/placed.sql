-- One row a search that can matter to the day, with its session. A search with no id gets one here.
SELECT
    runs.user_id,
    runs.user_hash,
    runs.bucket,
    runs.ts,
    runs.query,
    runs.location,
    runs.page,
    runs.search_id AS given_id,
    pieces.session_id,
    pieces.all_day,
    pieces.is_stored,
    pieces.open_on,
    coalesce(runs.search_id, hex(hash(runs.user_hash, runs.ts, runs.query, runs.location, runs.page)))
        AS search_id
FROM runs
INNER JOIN pieces ON runs.run = pieces.run AND runs.ts BETWEEN pieces.from_ts AND pieces.to_ts
