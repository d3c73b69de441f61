-- One row per search in the training sample, over all users. Each shard numbered its searches from 1, so
-- they are numbered again.
SELECT * REPLACE (row_number() OVER (ORDER BY user_id, ts, search_id) AS search)  -- noqa: AM04
FROM training
