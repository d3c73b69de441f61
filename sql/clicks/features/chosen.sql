-- One row per search that training computes features for: all those of the sampled sessions.
SELECT *  -- noqa: AM04
FROM windows
WHERE sampled
