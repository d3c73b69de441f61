-- One row a robot's session on a day, with the first of $rules that it breaks.
WITH broken AS (
    FROM paper_rules
    UNION ALL
    FROM pace_rules
)

SELECT
    searches.day,
    searches.stay,
    searches.visitor,
    searches.user_id,
    searches.session_id,
    searches.open_on,
    arg_min(broken.bot_rule, list_position($rules, broken.bot_rule)) AS bot_rule
FROM searches
INNER JOIN broken ON searches.stay = broken.stay
GROUP BY ALL
ORDER BY searches.day, searches.session_id
