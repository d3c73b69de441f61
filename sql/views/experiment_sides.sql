-- One row is one device of a person in an experiment, for a stretch of days on one side.
-- A stretch that is still going has no last day.
SELECT
    sides.segment_id,
    coalesce(links.user_id, sides.user_id) AS user_id,
    sides.user_id AS person,
    if(sides.is_control, 'control', 'treated') AS side,
    sides.first_day,
    sides.last_day,
    sides.exported_at
FROM sides
LEFT JOIN links ON sides.user_id = links.key AND links.is_device
