-- One row is a user with events, and the day of their latest.
SELECT
    user_id,
    max(day) AS day
FROM item_days
GROUP BY user_id
ORDER BY user_id
