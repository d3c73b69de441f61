-- One row per key and day on which it was typed: everyone's totals to the end of that day.
-- A key is left out until a second person has typed it, so that no row describes one person.
WITH days AS (
    SELECT
        key,
        day,
        sum(COLUMNS(* EXCLUDE (key, day)))::BIGINT
    FROM daily_counts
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
