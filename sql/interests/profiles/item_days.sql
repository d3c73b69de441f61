-- One row is an item that a user opened on a day from $first on, with the furthest that they went with it.
SELECT
    user_id,
    ts::DATE AS day,
    item_id,
    arg_max(event, list_position(['view', 'cart', 'purchase'], event)) AS event,
    bucket
FROM people_events
WHERE ts::DATE >= $first
GROUP BY ALL
ORDER BY user_id, day, item_id
