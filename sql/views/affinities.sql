-- One row is a user and a label that they are a member of, or a runner-up for.
SELECT
    scores.user_id,
    labels.label,
    scores.score,
    scores.label_id,
    scores.member,
    scores.last_seen,
    scores.lasting
FROM scores
INNER JOIN labels ON scores.label_id = labels.label_id
