-- The one row counts the two sides of $segment_id in the latest phase that had begun by $today.
-- It also counts the control group's people whom other segments have `reached`: in all, and by segment.
WITH latest AS (
    SELECT
        user_id,
        is_control
    FROM sides
    WHERE segment_id = $segment_id AND first_day <= $today
    QUALIFY phase = max(phase) OVER ()
),

touched AS (
    SELECT DISTINCT
        latest.user_id,
        reached.through
    FROM reached
    LEFT JOIN links ON reached.user_id = links.user_id
    INNER JOIN latest ON coalesce(links.key, reached.user_id) = latest.user_id
    WHERE latest.is_control
)

SELECT
    count(*) FILTER (NOT is_control) AS treated_users,
    count(*) FILTER (is_control) AS control_users,
    (SELECT count(DISTINCT touched.user_id) FROM touched) AS reached_users,
    (SELECT histogram(touched.through) FROM touched) AS reached_through
FROM latest
