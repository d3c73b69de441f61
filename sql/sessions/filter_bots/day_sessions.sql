-- One row a session of the day. `visitor` stands for its user and `script` for its queries, in any order.
-- Both are keys for this task's joins, and are never stored.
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
