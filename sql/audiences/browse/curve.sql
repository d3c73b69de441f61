-- One row is a size that one label's audience could have, with its precision at that size.
SELECT
    users,
    precision,
    base_rate
FROM curves
WHERE label_id = $label_id
ORDER BY users
