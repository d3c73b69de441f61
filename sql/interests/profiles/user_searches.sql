-- One row is a search by the user $user_id, with its session and theme, in time order.
SELECT
    user_id,
    session,
    day,
    latest,
    theme_id,
    terms,
    query
FROM themed_searches
WHERE user_id = $user_id
ORDER BY session, day, query
