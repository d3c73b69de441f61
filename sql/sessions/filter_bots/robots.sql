-- One row a robot's session on a day, with the first of $rules that it breaks.
WITH broken AS (
    FROM paper_rules
    UNION ALL
    FROM pace_rules
),

marked AS (
    SELECT
        stay,
        arg_min(bot_rule, list_position($rules, bot_rule)) AS bot_rule
    FROM broken
    GROUP BY stay
)

SELECT DISTINCT
    day_sessions.day,
    day_sessions.stay,
    day_sessions.visitor,
    stored_searches.user_id,
    day_sessions.session_id,
    day_sessions.open_on,
    marked.bot_rule
FROM marked
INNER JOIN day_sessions ON marked.stay = day_sessions.stay
INNER JOIN stored_searches
    ON day_sessions.day = stored_searches.day AND day_sessions.session_id = stored_searches.session_id
ORDER BY day_sessions.day, day_sessions.session_id
