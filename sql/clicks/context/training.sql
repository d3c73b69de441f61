-- One row per search in the training sample, over one shard's users.
SELECT *  -- noqa: AM04
FROM windows
WHERE part = 'train' AND sampled
