-- One row is an item outside the catalogue, with its openings: one for each person and day.
SELECT
    item_id,
    count(DISTINCT (user_id, ts::DATE)) AS openings
FROM people_events
WHERE item_id NOT IN (SELECT items.item_id FROM items)
GROUP BY item_id
