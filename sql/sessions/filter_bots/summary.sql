-- Two rows: the counts of a day's closed sessions, and of those still open at its end.
SELECT
    CASE WHEN states.is_open THEN 'open' ELSE 'closed' END AS state,
    count(day_sessions.session_id) AS sessions,
    count(robots.session_id) AS robot_sessions,
    coalesce(sum(day_sessions.searches) FILTER (robots.session_id IS NULL), 0) AS people_searches,
    coalesce(sum(day_sessions.searches) FILTER (robots.session_id IS NOT NULL), 0) AS robot_searches,
    (
        SELECT count(*) FROM clicks
        WHERE (clicks.open_on IS NOT NULL) = states.is_open
    ) AS clicks,
    coalesce(bit_xor(md5_number_lower(robots.session_id::VARCHAR)), 0) AS digest
FROM (VALUES (FALSE), (TRUE)) AS states (is_open)
LEFT JOIN day_sessions ON states.is_open = day_sessions.is_open
LEFT JOIN robots ON day_sessions.session_id = robots.session_id
GROUP BY states.is_open
