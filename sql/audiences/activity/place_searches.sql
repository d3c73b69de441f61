-- One row is one search from the place $topic, after the day $since.
SELECT device
FROM activity
WHERE topic = lower(trim($topic)) AND day > $since
