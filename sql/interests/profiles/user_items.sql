-- One row is an item that the user $user_id viewed, carted or bought since $first, and a label that it is
-- close to. Those on topic come first, and the weightiest first.
SELECT
    item_verdicts.label_id,
    coalesce(nullif(catalogue.title, ''), item_days.item_id) AS item,
    list(DISTINCT item_days.day ORDER BY item_days.day) AS days,
    item_verdicts.on_topic,
    item_days.event
FROM item_days
INNER JOIN item_verdicts ON item_days.item_id = item_verdicts.item_id
LEFT JOIN catalogue ON item_days.item_id = catalogue.item_id
WHERE item_days.user_id = $user_id AND item_days.day >= $first
GROUP BY item_verdicts.label_id, item, item_verdicts.on_topic, item_days.event
ORDER BY
    item_verdicts.on_topic DESC,
    item_days.event = 'view' ASC,
    sum(item_verdicts.strength * item_verdicts.view_weight)::FLOAT DESC,
    item ASC,
    item_days.event ASC
