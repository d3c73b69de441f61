-- One row: the share of `events` whose item is among the `items`.
SELECT avg((item_id IN (SELECT items.item_id FROM items))::INTEGER) AS known
FROM events
