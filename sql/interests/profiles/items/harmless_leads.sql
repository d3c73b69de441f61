-- One row is a query that led a user to a harmless item that the catalogue does not explain.
SELECT
    user_id,
    day,
    item_id,
    query
FROM all_leads
WHERE
    item_id IN (
        SELECT catalogue.item_id FROM catalogue
        WHERE NOT catalogue.understood
    )
    OR (
        item_id NOT IN (SELECT items.item_id FROM items)
        AND item_id NOT IN (SELECT sensitive_items.item_id FROM sensitive_items)
    )
