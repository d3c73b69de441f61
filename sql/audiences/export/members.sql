-- One row is a device of a chosen person who is in the control group, or with $control false, who is not.
WITH people AS (
    SELECT published_users.user_id AS key
    FROM published_users
    SEMI JOIN chosen ON published_users.user_number = chosen.user_number
    WHERE
        NOT is_suppressed(published_users.user_id)
        AND is_held_back($segment_id, published_users.user_id, $control_share) = $control
)

SELECT
    coalesce(links.user_id, people.key) AS user_id,
    people.key
FROM people
LEFT JOIN links ON people.key = links.key AND links.is_device
WHERE NOT is_suppressed(links.user_id)
ORDER BY ALL
