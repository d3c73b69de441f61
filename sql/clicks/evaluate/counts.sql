-- One row per probability and outcome in a model's predictions. Every measure is taken from these counts.
SELECT
    probability,
    clicked,
    count(*) AS searches
FROM read_parquet($predictions, hive_partitioning = FALSE)
GROUP BY probability, clicked
ORDER BY probability, clicked
