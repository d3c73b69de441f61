-- One row is one search from a known place, sorted by that place. `device` is as in devices.sql.
SELECT
    lower(trim(location)) AS topic,
    user_id,
    md5_number_lower(user_id) AS device,
    ts::DATE AS day
FROM people_searches
WHERE trim(location) <> ''
ORDER BY topic, device
