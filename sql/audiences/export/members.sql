-- One row is one chosen user who is in the control group, or with $control false, who is not.
-- The group depends only on the user and the segment: it is stable, and raising the share only adds to it.
SELECT published_users.user_id
FROM published_users
SEMI JOIN chosen ON published_users.user_number = chosen.user_number
WHERE
    NOT is_suppressed(published_users.user_id)
    AND (md5_number_lower($segment_id || '/' || published_users.user_id) % 1000000 < $control_share * 1000000)
    = $control
ORDER BY published_users.user_id
