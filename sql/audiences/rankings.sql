-- One row is one active user in one label's ranking: members first, best first, then the runners-up.
-- `age` counts the days since their last evidence, and is $never where that has no date.
SELECT
    scores.user_id,
    numbered_users.user_number,
    scores.label_id,
    scores.score,
    scores.member,
    least(coalesce($today::DATE - scores.last_seen, $never), $never)::SMALLINT AS age
FROM scores
INNER JOIN numbered_users ON scores.user_id = numbered_users.user_id
WHERE numbered_users.active
ORDER BY scores.label_id ASC, scores.member DESC, scores.score DESC, numbered_users.user_number ASC
