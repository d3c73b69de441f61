-- One row one of $days and an impression that a click is for, going by that day and the two before it.
--
-- A click is for an impression of that ad to that user: one of the search that it names, or else the latest
-- before it, or else the first one after it within a minute, as two servers' clocks differ.
-- noqa: disable=AM04,RF04
WITH days_read AS (
    SELECT
        day,
        day - unnest([0, 1, 2]) AS date_read
    FROM (SELECT unnest($days) AS day)
),

shown AS (
    SELECT
        impressions.*,
        days_read.day
    FROM impressions
    SEMI JOIN clicks ON impressions.user_id = clicks.user_id AND impressions.ad_id = clicks.ad_id
    INNER JOIN days_read ON impressions.ts::DATE = days_read.date_read
),

matches AS (
    SELECT
        clicks.ts,
        shown.day,
        clicks.user_id,
        clicks.ad_id,
        arg_min(
            (shown.ts, shown.search_id, shown.position, shown.clicked),
            (
                shown.search_id IS DISTINCT FROM clicks.search_id AND clicks.search_id IS NOT NULL,
                shown.ts > clicks.ts,
                abs(epoch_us(clicks.ts) - epoch_us(shown.ts)),
                shown.search_id,
                shown.position,
                shown.clicked
            )
        ) AS impression
    FROM clicks
    INNER JOIN days_read ON clicks.ts::DATE = days_read.date_read
    INNER JOIN shown
        ON clicks.user_id = shown.user_id AND clicks.ad_id = shown.ad_id AND days_read.day = shown.day
    WHERE
        shown.ts <= clicks.ts + INTERVAL 1 MINUTE
        AND coalesce(shown.search_id = clicks.search_id, TRUE)
    GROUP BY shown.day, clicks.user_id, clicks.ad_id, clicks.search_id, clicks.ts
)

SELECT
    day,
    user_id,
    ad_id,
    impression[1] AS ts,
    impression[2] AS search_id,
    impression[3] AS position,
    impression[4] AS clicked,
    min(matches.ts) AS clicked_at
FROM matches
GROUP BY ALL
