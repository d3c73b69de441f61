-- One row a session. `bot_rule` is NULL for people.
SELECT
    searches.session_id,
    searches.user_id,
    min(searches.ts) AS started_at,
    max(searches.ts) AS ended_at,
    count(*) AS searches,
    robot_sessions.bot_rule
FROM searches
LEFT JOIN robot_sessions ON searches.session_id = robot_sessions.session_id
GROUP BY searches.session_id, searches.user_id, robot_sessions.bot_rule
