-- One row is one of a user's distinct queries, the most repeated first.
SELECT
    theme_id,
    query,
    days
FROM user_themes
WHERE user_id = $user_id
ORDER BY len(days) DESC, query ASC
