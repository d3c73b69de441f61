-- One row per search that training computes features for: all those of the sampled sessions.
SELECT *
FROM windows
WHERE sampled
