-- One row is an item of the catalogue that sensitive queries do not lead to.
SELECT
    item_id,
    coalesce(title, '') AS title,
    coalesce(category, '') AS category
FROM items
WHERE item_id NOT IN (SELECT sensitive_items.item_id FROM sensitive_items)
