-- One row is one active user, with their weekly averages over the log's last four weeks.
-- They are numbered in hash order, so that a tie cut by number takes a fair and stable sample.
WITH ads_seen AS (
    SELECT
        user_id,
        count(*) AS impressions
    FROM people_impressions
    GROUP BY user_id
)

SELECT
    users.user_id,
    (row_number() OVER (ORDER BY md5_number_lower(users.user_id), users.user_id) - 1)::INT AS user_number,
    users.active,
    (users.recent_searches * 7 / $search_days)::FLOAT AS weekly_searches,
    (coalesce(ads_seen.impressions, 0) * 7 / $impression_days)::FLOAT AS weekly_impressions
FROM users
LEFT JOIN ads_seen ON users.user_id = ads_seen.user_id
WHERE users.active
ORDER BY user_number
