-- One row a session of a day. `script` is a hash of the day and all its queries, in any order, so sessions
-- that ran the same queries share it.
-- noqa: disable=RF04
SELECT
    stay,
    min(day) AS day,
    min(visitor) AS visitor,
    hash(min(day), sum(query_hash >> 32)::BIGINT) AS script,
    hash(min(query)) AS one_query,
    min(ts) AS started_at,
    count(*) AS searches,
    bool_or(open_on IS NOT NULL) AS is_open,
    bool_or(all_day) AS all_day,
    min(location) <> max(location) AS moves
FROM searches
GROUP BY stay
