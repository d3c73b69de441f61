-- One row an item that a preset's `preset_events` name, with the last value that they give for each field.
SELECT
    min(line) AS line,
    as_id(item_id) AS item_id,
    arg_max(as_id(title), line) AS title,
    arg_max(as_id(category), line) AS category,
    arg_max(as_id(brand), line) AS brand,
    arg_max(as_id(price), line) AS price
FROM preset_events
WHERE as_id(item_id) IS NOT NULL
GROUP BY as_id(item_id)
HAVING count(as_id(title)) > 0
ORDER BY line, item_id
