-- One row is a user with no search, impression or click on or after the day $first.
SELECT user_id
FROM events
GROUP BY user_id
HAVING max(ts) < $first::DATE
