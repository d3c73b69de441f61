-- One row a busy user, or a script that many one-time visitors ran, with how its times are spread.
--
-- `unevenness` is the median of |ln(a pause / the pause before it)|. It is about 1 for a person and for a
-- crowd, 0.3 for a timer with 50% jitter, and 0 for an exact one. The clock's tick is added to the longer
-- pause, so that a coarse clock does not make people look even. Few pauses can be even by chance, so the
-- limit for `is_clockwork` rises with their number.
-- noqa: disable=RF02,RF04
WITH busy AS (
    SELECT visitor
    FROM visitors
    WHERE searches >= 10
),

repeated AS (
    SELECT script
    FROM visitors
    GROUP BY script
    HAVING count(*) >= 10
),

runs_of_scripts AS (
    SELECT
        day,
        script,
        epoch(started_at) AS moment,
        one_query,
        moment - lag(moment) OVER in_order AS pause,
        lead(moment) OVER in_order - moment AS next_pause
    FROM visitors
    WHERE script IN (SELECT repeated.script FROM repeated)
    WINDOW in_order AS (PARTITION BY script ORDER BY moment)
),

arrivals AS (
    SELECT
        FALSE AS is_script,
        day,
        visitor AS subject,
        epoch(ts) AS moment,
        query_hash AS query,
        pause,
        next_pause
    FROM searches
    WHERE visitor IN (SELECT busy.visitor FROM busy)
    UNION ALL
    SELECT
        TRUE AS is_script,
        day,
        script AS subject,
        moment,
        one_query AS query,
        pause,
        next_pause
    FROM runs_of_scripts
)

SELECT
    is_script,
    subject,
    min(arrivals.day) AS day,
    count(*) AS times,
    min(query) AS one_query,
    (max(moment) - min(moment)) / 3600 AS hours,
    greatest(max(pause) / 3600, 24 - hours) AS hours_of_rest,
    avg((pause > 600)::INTEGER) AS long_pauses,
    map_values(histogram(floor(moment % 86400 / (4 * 3600))) FILTER (is_script)) AS times_by_four_hours,
    median(ln((greatest(pause, next_pause) + tick) / greatest(least(pause, next_pause), 0.001)))
    FILTER (pause + next_pause IS NOT NULL) AS unevenness,
    unevenness < least(0.6, (times - 9) / 60) AS is_clockwork
FROM arrivals
INNER JOIN search_ticks ON arrivals.day = search_ticks.day
GROUP BY is_script, subject
