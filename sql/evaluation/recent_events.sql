-- One row is a user who viewed, carted or bought from $first_day on.
SELECT
    user_id,
    count(*) AS events
FROM people_events
WHERE ts::DATE >= $first_day
GROUP BY user_id
