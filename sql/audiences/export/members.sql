-- One row is a device of a chosen person who is in the control group, or with $control false, who is not.
-- The group depends only on the person's key and the segment: it is stable, and raising the share only
-- adds to it.
WITH people AS (
    SELECT published_users.user_id AS key
    FROM published_users
    SEMI JOIN chosen ON published_users.user_number = chosen.user_number
    WHERE
        NOT is_suppressed(published_users.user_id)
        AND (
            md5_number_lower($segment_id || '/' || published_users.user_id) % 1000000
            < $control_share * 1000000
        ) = $control
)

SELECT
    coalesce(links.user_id, people.key) AS user_id,
    people.key
FROM people
LEFT JOIN links ON people.key = links.key AND links.is_device
WHERE NOT is_suppressed(links.user_id)
ORDER BY ALL
