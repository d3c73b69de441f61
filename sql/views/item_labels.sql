-- One row is an item and a label that it belongs to, which is what viewed, carted and bought go by.
SELECT
    item_labels.item_id,
    labels.label,
    item_labels.label_id
FROM published.item_labels
INNER JOIN published.labels ON item_labels.label_id = labels.label_id
