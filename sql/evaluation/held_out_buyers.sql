-- One row is a user who bought anything in the held-out window.
SELECT
    user_id,
    sum(purchases)::BIGINT AS purchases,
    sum(revenue) AS revenue
FROM held_out_events
WHERE purchases > 0
GROUP BY user_id
