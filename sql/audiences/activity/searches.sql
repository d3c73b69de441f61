-- One row is one search that an active user made up to $today.
SELECT
    numbered_users.user_id,
    numbered_users.user_number,
    people_searches.ts::DATE AS day,
    people_searches.query
FROM people_searches
INNER JOIN numbered_users ON people_searches.user_id = numbered_users.user_id
WHERE numbered_users.active AND people_searches.ts::DATE <= $today
