-- One row per key and day in `daily_counts`: everyone's totals to the end of that day.
-- A key is left out until a second person has had it, so that no row describes one person.
WITH shared AS (
    SELECT key
    FROM daily_counts
    GROUP BY key
    HAVING sum(users) > 1
),

days AS (
    SELECT
        key,
        day,
        sum(COLUMNS(* EXCLUDE (key, day)))::BIGINT
    FROM daily_counts
    SEMI JOIN shared USING (key)
    GROUP BY key, day
),

running AS (
    SELECT
        key,
        day,
        (sum(COLUMNS(* EXCLUDE (key, day))) OVER (PARTITION BY key ORDER BY day))::BIGINT
    FROM days
)

SELECT *
FROM running
WHERE users > 1
ORDER BY key, day
