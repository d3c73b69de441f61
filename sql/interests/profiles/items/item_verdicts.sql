-- One row is an item and a label that it is close to, by its title and category or by the queries that lead
-- to it. For an item in the catalogue, queries are evidence, but only its own words say what it is.
WITH either AS (
    SELECT * FROM catalogue_verdicts
    UNION ALL
    SELECT * REPLACE (belongs AND item_id NOT IN (SELECT catalogue.item_id FROM catalogue) AS belongs)
    FROM lead_verdicts
)

SELECT
    item_id,
    label_id,
    max(strength) AS strength,
    arg_max(view_weight, (strength, view_weight)) AS view_weight,
    bool_or(on_topic) AS on_topic,
    bool_or(belongs) AS belongs,
    CASE WHEN count(user_id) = count(*) THEN max(user_id) END AS user_id
FROM either
GROUP BY item_id, label_id
