-- Two rows for each of $days: the counts of its closed sessions, and of those still open at its end.
-- noqa: disable=RF04
WITH of_sessions AS (
    SELECT
        day_sessions.day,
        day_sessions.open_on IS NOT NULL AS is_open,
        count(*) AS sessions,
        count(robots.stay) AS robot_sessions,
        sum(day_sessions.searches) FILTER (robots.stay IS NULL) AS people_searches,
        sum(day_sessions.searches) FILTER (robots.stay IS NOT NULL) AS robot_searches,
        bit_xor(md5_number_lower(robots.session_id::VARCHAR)) AS digest
    FROM day_sessions
    LEFT JOIN robots ON day_sessions.stay = robots.stay
    GROUP BY day_sessions.day, is_open
),

of_clicks AS (
    SELECT
        day,
        open_on IS NOT NULL AS is_open,
        count(*) AS clicks
    FROM clicks
    GROUP BY day, is_open
)

SELECT
    days.day,
    CASE WHEN states.is_open THEN 'open' ELSE 'closed' END AS state,
    coalesce(of_sessions.sessions, 0) AS sessions,
    coalesce(of_sessions.robot_sessions, 0) AS robot_sessions,
    coalesce(of_sessions.people_searches, 0) AS people_searches,
    coalesce(of_sessions.robot_searches, 0) AS robot_searches,
    coalesce(of_clicks.clicks, 0) AS clicks,
    coalesce(of_sessions.digest, 0) AS digest
FROM (SELECT unnest($days) AS day) AS days
CROSS JOIN (VALUES (FALSE), (TRUE)) AS states (is_open)
LEFT JOIN of_sessions ON days.day = of_sessions.day AND states.is_open = of_sessions.is_open
LEFT JOIN of_clicks ON days.day = of_clicks.day AND states.is_open = of_clicks.is_open
