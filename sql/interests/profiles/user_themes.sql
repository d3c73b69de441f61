-- One row is one of a user's distinct queries, with its theme and each session that holds it.
WITH visits AS (
    SELECT
        user_id,
        theme_id,
        query,
        session,
        min(day) AS day
    FROM themed_searches
    GROUP BY user_id, theme_id, query, session
)

SELECT
    user_id,
    theme_id,
    query,
    list(session ORDER BY session) AS sessions,
    list(day ORDER BY session) AS days
FROM visits
GROUP BY user_id, theme_id, query
