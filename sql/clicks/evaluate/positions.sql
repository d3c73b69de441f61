-- One row for each of the first ten positions in an ad model's predictions. Chances are summed as millionths,
-- so that the order of rows does not matter.
SELECT
    position,
    count(*) AS impressions,
    avg(clicked::INT) AS click_rate,
    avg((1e6 * appeal)::INT) / 1e6 AS appeal,
    avg((1e6 * probability)::INT) / 1e6 AS probability
FROM read_parquet($predictions, hive_partitioning = FALSE)
WHERE position IS NOT NULL
GROUP BY position
ORDER BY position
LIMIT 10
