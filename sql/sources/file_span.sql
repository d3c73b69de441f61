-- One row: the time span that a file covers, and the time from which nine tenths of its rows date.
-- Thin days at either end are stragglers, and do not stretch the span.
WITH minutes AS (
    SELECT
        min(ts) AS first_ts,
        max(ts) AS last_ts,
        count(*) AS events
    FROM piece
    GROUP BY epoch_us(ts) // 60000000
),

weighed AS (
    SELECT
        *,
        sum(events) OVER (PARTITION BY first_ts::DATE) AS day_events,
        sum(events) OVER (ORDER BY first_ts) / sum(events) OVER () AS share_so_far
    FROM minutes
),

marked AS (
    SELECT
        *,
        day_events >= 0.01 * max(day_events) OVER () AS is_covered
    FROM weighed
)

SELECT
    strftime(min(first_ts) FILTER (is_covered), '%Y-%m-%d %H:%M:%S.%f') AS first_ts,
    strftime(max(last_ts) FILTER (is_covered), '%Y-%m-%d %H:%M:%S.%f') AS last_ts,
    strftime(min(first_ts) FILTER (share_so_far > 0.1), '%Y-%m-%d %H:%M:%S.%f') AS bulk_from
FROM marked
