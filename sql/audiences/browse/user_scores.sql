-- One row is a label that one user is a member of, or a runner-up for.
SELECT
    label_id,
    score,
    member,
    last_seen
FROM scores
WHERE user_id = $user_id
