-- One row is one of a user's distinct queries, with its theme. Each of a person's devices has the row.
SELECT
    coalesce(links.user_id, themed_searches.user_id) AS user_id,
    themed_searches.theme_id,
    themed_searches.query
FROM themed_searches
LEFT JOIN links ON themed_searches.user_id = links.key AND links.is_device
WHERE themed_searches.latest
