-- One row is a member of a label in the previous version, whose `scores` are attached. If there is no such
-- version, $exists is false and there are no rows.
SELECT
    user_id,
    label_id
FROM scores
WHERE member AND $exists
