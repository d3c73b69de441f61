-- One row is one search that an active user made up to $today from a known place, sorted by that place.
SELECT
    lower(trim(people_searches.location)) AS topic,
    numbered_users.user_id,
    numbered_users.user_number,
    people_searches.ts::DATE AS day
FROM people_searches
INNER JOIN numbered_users ON people_searches.user_id = numbered_users.user_id
WHERE numbered_users.active AND people_searches.ts::DATE <= $today AND trim(people_searches.location) <> ''
ORDER BY topic, numbered_users.user_number
