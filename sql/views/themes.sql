-- One row is one of a user's distinct queries, with its theme.
SELECT
    user_id,
    theme_id,
    query
FROM themed_searches
WHERE latest
