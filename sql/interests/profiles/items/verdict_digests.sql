-- One row is a label, with a number that changes when the evidence of its items does.
SELECT
    label_id,
    sum(hash(item_id, strength, view_weight, on_topic)) AS digest
FROM item_verdicts
GROUP BY label_id
