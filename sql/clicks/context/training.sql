-- One row per search in the training sample, over one shard's users.
SELECT *
FROM windows
WHERE part = 'train' AND sampled
