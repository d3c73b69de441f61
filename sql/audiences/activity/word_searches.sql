-- One row is one search that holds the word $topic, after the day $since.
SELECT
    device,
    search
FROM activity
WHERE topic = lower($topic) AND day > $since
