-- One row: the step, in seconds, of the clock that stamped `events`.
-- A clock has a step when far more of its times fall on that step than chance would put there.
WITH round_times AS (
    SELECT epoch_us(ts) // 1000000 AS seconds
    FROM events
    WHERE epoch_us(ts) % 10000000 = 0
),

total AS (
    SELECT count(*) AS times FROM events
)

SELECT
    CASE
        WHEN count_if(seconds % 86400 = 0) > 0.75 * max(times) THEN 86400
        WHEN count_if(seconds % 3600 = 0) > 0.75 * max(times) THEN 3600
        WHEN count_if(seconds % 900 = 0) > 0.75 * max(times) THEN 900
        WHEN count_if(seconds % 300 = 0) > 0.75 * max(times) THEN 300
        -- Lower, for a log in which only some files have lost their seconds.
        WHEN count_if(seconds % 60 = 0) > 0.25 * max(times) THEN 60
        WHEN count(*) > 0.75 * max(times) THEN 10
        ELSE 1
    END AS tick
FROM round_times
CROSS JOIN total
