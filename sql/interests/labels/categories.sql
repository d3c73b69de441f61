-- One row is a category of the catalogue, or one above it, as a node of a taxonomy whose ids are paths.
-- `browsers` is how many people opened an item under it.
WITH paths AS (
    SELECT
        item_id,
        string_split(category, '/') AS steps,
        unnest(range(1, len(steps) + 1)) AS depth
    FROM items
    WHERE category <> ''
),

opened AS (
    SELECT DISTINCT
        user_id,
        item_id
    FROM people_events
)

SELECT
    array_to_string(paths.steps[:paths.depth], '/') AS id,
    paths.steps[paths.depth] AS name,
    nullif(array_to_string(paths.steps[:paths.depth - 1], '/'), '') AS parent_id,
    count(DISTINCT opened.user_id) AS browsers
FROM paths
LEFT JOIN opened ON paths.item_id = opened.item_id
GROUP BY ALL
ORDER BY id
