-- One row is an item of the catalogue, and a label that its title and category are close to.
-- A label is a thing, like "sofa" and unlike "golf", when $thing of the items that mention it are one. Only those
-- belong to it. Every item on topic belongs to any other label, and an item belongs to the labels above its own.
WITH things AS (
    SELECT label_id
    FROM title_verdicts
    GROUP BY label_id
    HAVING avg(is_one::INTEGER) >= $thing
),

belonging AS (
    SELECT DISTINCT
        title_verdicts.item_id,
        lineage.above AS label_id
    FROM title_verdicts
    INNER JOIN lineage ON title_verdicts.label_id = lineage.label_id
    LEFT JOIN things ON title_verdicts.label_id = things.label_id
    WHERE title_verdicts.on_topic AND (title_verdicts.is_one OR things.label_id IS NULL)
)

SELECT
    title_verdicts.item_id,
    title_verdicts.label_id,
    title_verdicts.strength,
    $view_weight::FLOAT AS view_weight,
    title_verdicts.on_topic,
    title_verdicts.on_topic AND belonging.item_id IS NOT NULL AS belongs,
    NULL::VARCHAR AS user_id
FROM title_verdicts
LEFT JOIN belonging
    ON title_verdicts.item_id = belonging.item_id AND title_verdicts.label_id = belonging.label_id
