-- One row a session of the day. `visitor` is a hash of its user. `script` is a hash of all its queries, in
-- any order, so sessions that ran the same queries share it. The hashes are for joins, and are not stored.
SELECT
    session_id,
    min(hash(user_id)) AS visitor,
    sum(hash(query) >> 32)::BIGINT AS script,
    hash(min(query)) AS one_query,
    min(ts) AS started_at,
    count(*) AS searches,
    bool_or(open_on IS NOT NULL) AS is_open,
    bool_or(all_day) AS all_day,
    min(location) <> max(location) AS moves
FROM searches
GROUP BY session_id
