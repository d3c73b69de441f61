-- One row: of the pages that have an ad with a click and one without, the share on which a clicked ad has the
-- highest probability. A tie counts as a half.
WITH pages AS (
    SELECT max(probability) FILTER (clicked) - max(probability) FILTER (NOT clicked) AS margin
    FROM read_parquet($predictions, hive_partitioning = FALSE)
    GROUP BY user_id, search_id
)

SELECT avg(sign(margin) + 1) / 2 AS ranked_first
FROM pages
