-- One row: the step, in seconds, of the clocks that stamped the searches and the clicks.
-- A clock has a step when far more of its times fall on that step than chance would put there.
WITH times AS (
    SELECT
        'searches' AS source,
        epoch_us(ts) AS micros
    FROM searches
    UNION ALL
    SELECT
        'clicks' AS source,
        epoch_us(ts) AS micros
    FROM clicks
),

shares AS (
    SELECT
        source,
        CASE
            WHEN avg((micros % 86400000000 = 0)::INTEGER) > 0.75 THEN 86400
            WHEN avg((micros % 3600000000 = 0)::INTEGER) > 0.75 THEN 3600
            WHEN avg((micros % 900000000 = 0)::INTEGER) > 0.75 THEN 900
            WHEN avg((micros % 300000000 = 0)::INTEGER) > 0.75 THEN 300
            WHEN avg((micros % 60000000 = 0)::INTEGER) > 0.25 THEN 60
            WHEN avg((micros % 10000000 = 0)::INTEGER) > 0.75 THEN 10
            ELSE 1
        END AS tick
    FROM times
    GROUP BY source
)

SELECT
    coalesce(max(tick) FILTER (source = 'searches'), 1) AS search_tick,
    coalesce(max(tick) FILTER (source = 'clicks'), 1) AS click_tick
FROM shares
