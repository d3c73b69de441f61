-- One row is a person whom the segment has ever selected, on either side, and their first day that counts.
-- Those who are `chosen` now, and are not among the earlier `entries`, count from $first_day.
SELECT
    user_id,
    entered,
    exported_at
FROM entries
UNION ALL
SELECT
    published_users.user_id,
    $first_day::DATE AS entered,
    $exported_at::TIMESTAMP AS exported_at
FROM published_users
SEMI JOIN chosen ON published_users.user_number = chosen.user_number
ANTI JOIN entries ON published_users.user_id = entries.user_id
WHERE NOT is_suppressed(published_users.user_id)
ORDER BY user_id
