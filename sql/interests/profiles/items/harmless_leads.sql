-- One row is a query that led a user to a harmless item that the catalogue does not explain, with that
-- item's openings.
WITH totals AS (
    SELECT
        item_id,
        sum(openings)::BIGINT AS openings
    FROM shard_openings
    GROUP BY item_id
)

SELECT
    all_leads.user_id,
    all_leads.day,
    all_leads.item_id,
    all_leads.query,
    totals.openings
FROM all_leads
INNER JOIN totals ON all_leads.item_id = totals.item_id
WHERE
    all_leads.item_id IN (SELECT catalogue.item_id FROM catalogue WHERE NOT catalogue.understood)
    OR (
        all_leads.item_id NOT IN (SELECT items.item_id FROM items)
        AND all_leads.item_id NOT IN (SELECT sensitive_items.item_id FROM sensitive_items)
    )
