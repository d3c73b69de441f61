-- One row a session. `bot_rule` is NULL for people. Keystrokes do not count among its searches.
WITH typing AS (
    SELECT
        session_id,
        count(*) AS keystrokes
    FROM keystrokes
    GROUP BY session_id
)

SELECT
    searches.session_id,
    searches.user_id,
    min(searches.ts) AS started_at,
    max(searches.ts) AS ended_at,
    count(*) - coalesce(min(typing.keystrokes), 0) AS searches,
    robot_sessions.bot_rule
FROM searches
LEFT JOIN typing ON searches.session_id = typing.session_id
LEFT JOIN robot_sessions ON searches.session_id = robot_sessions.session_id
GROUP BY searches.session_id, searches.user_id, robot_sessions.bot_rule
