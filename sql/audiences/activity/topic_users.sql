-- One row is one search or event about $topic after the day $since.
SELECT user_number
FROM activity
WHERE topic = lower(trim($topic)) AND day > $since
