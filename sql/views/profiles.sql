-- One row is a user and a label that they are a member of.
SELECT
    user_id,
    label,
    score,
    label_id,
    last_seen,
    lasting
FROM affinities
WHERE member
