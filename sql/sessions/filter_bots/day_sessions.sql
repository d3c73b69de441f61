-- One row a session of a day. `script` is a hash of the day and all its queries, in any order, so sessions
-- that ran the same queries share it.
-- noqa: disable=RF04
SELECT
    stay,
    min(day) AS day,
    min(session_id) AS session_id,
    min(visitor) AS visitor,
    hash(min(day), sum(query_hash >> 32)::BIGINT) AS script,
    min(query_hash) AS one_query,
    min(ts) AS started_at,
    count(*) AS searches,
    count_if(pause <= $burst_seconds) AS quick_searches,
    min(open_on) AS open_on,
    bool_or(all_day) AS all_day,
    min(location_hash) <> max(location_hash) AS moves
FROM searches
GROUP BY stay
