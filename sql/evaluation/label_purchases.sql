-- One row is a user who bought a label's items in the held-out window. Of those items, only the ones whose
-- own words hold a keyword of the label count. The model picks members by the items that it gives a label, so
-- it would beat the keyword audience by its own mistakes if it could also pick what counts as a sale.
WITH named AS (
    SELECT DISTINCT
        item_texts.item_id,
        text_labels.label_id
    FROM item_texts
    INNER JOIN text_labels ON item_texts.text = text_labels.text
    INNER JOIN item_labels
        ON item_texts.item_id = item_labels.item_id AND text_labels.label_id = item_labels.label_id
)

SELECT
    events.user_id,
    named.label_id,
    sum(events.purchases)::BIGINT AS purchases,
    sum(events.revenue) AS revenue
FROM held_out_events AS events
INNER JOIN named ON events.item_id = named.item_id
WHERE events.purchases > 0
GROUP BY events.user_id, named.label_id
