-- One row is one event about $topic after the day $since.
SELECT user_number
FROM activity
WHERE topic = lower(trim($topic)) AND day > $since
