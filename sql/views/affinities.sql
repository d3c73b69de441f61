-- One row is a user and a label that they are a member of, or a runner-up for. Each of a person's devices has
-- the row.
SELECT
    coalesce(links.user_id, scores.user_id) AS user_id,
    labels.label,
    scores.score,
    scores.label_id,
    scores.member,
    scores.last_seen,
    scores.lasting
FROM scores
INNER JOIN labels ON scores.label_id = labels.label_id
LEFT JOIN links ON scores.user_id = links.key AND links.is_device
