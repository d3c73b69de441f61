-- One row is one word of one search, in the order that lets a reader skip all other words.
SELECT
    lower(word) AS topic,
    user_id,
    device,
    day,
    search
FROM searched_words
ORDER BY topic, device
