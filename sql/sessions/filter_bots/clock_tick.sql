-- One row a day: the step, in seconds, of the clock behind the times in `stamped`.
-- A clock has a step when far more of its times fall on that step than chance would put there.
SELECT
    day,
    CASE
        WHEN count_if(epoch_us(ts) % 86400000000 = 0) > 0.75 * count(*) THEN 86400
        WHEN count_if(epoch_us(ts) % 3600000000 = 0) > 0.75 * count(*) THEN 3600
        WHEN count_if(epoch_us(ts) % 900000000 = 0) > 0.75 * count(*) THEN 900
        WHEN count_if(epoch_us(ts) % 300000000 = 0) > 0.75 * count(*) THEN 300
        -- Lower, for a log in which only some files have lost their seconds.
        WHEN count_if(epoch_us(ts) % 60000000 = 0) > 0.25 * count(*) THEN 60
        WHEN count_if(epoch_us(ts) % 10000000 = 0) > 0.75 * count(*) THEN 10
        ELSE 1
    END AS tick
FROM stamped
GROUP BY day
