-- One row is an item of the catalogue, and a label that its title and category are close to. A label is a
-- thing, like "sofa", when $thing of the items that mention it are one, and only those belong to it. A topic,
-- like "golf", takes every item that is on topic. An item also belongs to the labels above its own.
WITH kinds AS (
    SELECT
        label_id,
        -- With no mention to go by, only an advertiser's label is a topic.
        coalesce(avg(is_one::INTEGER) < $thing, bool_or(advertiser)) AS is_topic
    FROM title_verdicts
    GROUP BY label_id
),

belonging AS (
    SELECT DISTINCT
        title_verdicts.item_id,
        lineage.above AS label_id
    FROM title_verdicts
    INNER JOIN lineage ON title_verdicts.label_id = lineage.label_id
    INNER JOIN kinds ON title_verdicts.label_id = kinds.label_id
    WHERE
        title_verdicts.on_topic AND (kinds.is_topic OR coalesce(title_verdicts.is_one, title_verdicts.filed))
)

SELECT
    title_verdicts.item_id,
    title_verdicts.label_id,
    title_verdicts.strength,
    $view_weight::FLOAT AS view_weight,
    title_verdicts.on_topic,
    title_verdicts.on_topic AND belonging.item_id IS NOT NULL
    AND (kinds.is_topic OR title_verdicts.is_one IS NOT FALSE) AS belongs,
    NULL::VARCHAR AS user_id
FROM title_verdicts
INNER JOIN kinds ON title_verdicts.label_id = kinds.label_id
LEFT JOIN belonging
    ON title_verdicts.item_id = belonging.item_id AND title_verdicts.label_id = belonging.label_id
