-- One row is one event of an active user up to $today, for one label that its item belongs to.
-- `topic` is the two together, as in `cart/l0123456789`. No event is too old, so that NOT forgets none.
SELECT
    lower(people_events.event || '/' || item_labels.label_id) AS topic,
    numbered_users.user_id,
    numbered_users.user_number,
    people_events.ts::DATE AS day
FROM people_events
INNER JOIN item_labels ON people_events.item_id = item_labels.item_id
INNER JOIN numbered_users ON people_events.user_id = numbered_users.user_id
WHERE numbered_users.active AND people_events.ts::DATE <= $today
ORDER BY topic, numbered_users.user_number
