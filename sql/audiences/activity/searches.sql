-- One row is one search, by the device that made it. `device` is as in devices.sql.
SELECT
    user_id,
    md5_number_lower(user_id) AS device,
    ts::DATE AS day,
    query
FROM people_searches
