-- One row is a user whom the segment $segment_id holds back if it selects them.
SELECT user_number
FROM activity
WHERE is_held_back($segment_id, user_id, $control_share)
