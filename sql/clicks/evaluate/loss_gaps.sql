-- One row per user: how much less log loss one model has than another on their held-out searches.
-- A user's searches are not independent, so significance is taken over users. Millionths add up exactly.
WITH losses AS (
    SELECT
        user_id,
        model = $first AS is_first,
        (-1e6 * ln(if(clicked, probability, 1 - probability)))::BIGINT AS loss
    FROM read_parquet($predictions, hive_partitioning = FALSE)
)

SELECT
    count_if(is_first)::BIGINT AS searches,
    sum(if(is_first, -loss, loss)) / 1e6 AS gain
FROM losses
GROUP BY user_id
ORDER BY searches, gain
