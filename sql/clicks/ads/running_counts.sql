-- One row per key and day on which it had an impression: everyone's totals to the end of that day.
-- A key is left out until a second person has had it, so that no row describes one person.
WITH days AS (
    SELECT
        key,
        day,
        sum(COLUMNS(* EXCLUDE (key, day)))::BIGINT
    FROM daily_counts
    WHERE key IN (
        SELECT d.key FROM daily_counts AS d
        GROUP BY d.key
        HAVING sum(d.users) > 1
    )
    GROUP BY key, day
),

running AS (
    SELECT
        key,
        day,
        (sum(COLUMNS(* EXCLUDE (key, day))) OVER (PARTITION BY key ORDER BY day))::BIGINT
    FROM days
)

SELECT * REPLACE (expected / $unit AS expected, first_expected / $unit AS first_expected)  -- noqa: AM04
FROM running
WHERE users > 1
ORDER BY key, day
