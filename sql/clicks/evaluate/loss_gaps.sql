-- One row per user: by how much the log loss of the model $first is below the other's, summed over their
-- held-out searches. A user's searches are not independent, so the t-test is over users. Losses are rounded
-- to millionths, so that their sum does not depend on the order of rows.
WITH losses AS (
    SELECT
        user_id,
        model = $first AS is_first,
        (-1e6 * ln(if(clicked, probability, 1 - probability)))::BIGINT AS loss
    FROM read_parquet($predictions, hive_partitioning = FALSE)
)

SELECT
    count_if(is_first)::BIGINT AS searches,
    sum(if(is_first, -loss, loss)) / 1e6 AS gains
FROM losses
GROUP BY user_id
ORDER BY searches, gains
