-- One row is a user whom the segment $segment_id holds back if it selects them, as in export/members.sql.
SELECT user_number
FROM activity
WHERE md5_number_lower($segment_id || '/' || user_id) % 1000000 < $control_share * 1000000
