-- One row a robot's session, with the first of $rules that it breaks.
WITH broken AS (
    FROM paper_rules
    UNION ALL
    FROM pace_rules
)

SELECT
    searches.user_id,
    searches.session_id,
    searches.open_on,
    arg_min(broken.bot_rule, list_position($rules, broken.bot_rule)) AS bot_rule
FROM searches
INNER JOIN broken ON searches.session_id = broken.session_id
GROUP BY searches.user_id, searches.session_id, searches.open_on
ORDER BY searches.session_id
