-- One row is an item and a label that it belongs to.
SELECT
    item_id,
    label_id
FROM item_verdicts
WHERE belongs
