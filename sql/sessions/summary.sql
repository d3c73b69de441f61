-- Two rows: the counts of a day's closed sessions, and of those still open at its end.
WITH sessions AS (
    SELECT
        session_id,
        bool_or(open_on IS NOT NULL) AS is_open,
        count(*) AS searches
    FROM searches
    GROUP BY session_id
)

SELECT
    CASE WHEN states.is_open THEN 'open' ELSE 'closed' END AS state,
    count(sessions.session_id) AS sessions,
    count(robots.session_id) AS robot_sessions,
    coalesce(sum(sessions.searches) FILTER (robots.session_id IS NULL), 0) AS people_searches,
    (
        SELECT count(*) FROM clicks
        WHERE (clicks.open_on IS NOT NULL) = states.is_open
    ) AS clicks,
    coalesce(bit_xor(hash(robots.session_id)) FILTER (robots.session_id IS NOT NULL), 0) AS digest
FROM (VALUES (FALSE), (TRUE)) AS states (is_open)
LEFT JOIN sessions ON states.is_open = sessions.is_open
LEFT JOIN robots ON sessions.session_id = robots.session_id
GROUP BY states.is_open
