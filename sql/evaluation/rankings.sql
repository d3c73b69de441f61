-- One row is the users who tie in a label's ranking, best first, and how many of them then searched for it.
-- `audience` ranks by score, in steps of 2% in its odds, and `keyword` by the sessions that hold it.
-- `sized` is the order in which a growing audience takes in active users: members, and then runners-up.
WITH levels AS NOT MATERIALIZED (
    SELECT
        user_id,
        label_id,
        member,
        round(50 * ln((score::DOUBLE + 1e-7) / (1 - score::DOUBLE + 1e-7)))::INTEGER AS level
    FROM scores
),

ranked AS (
    SELECT
        'audience' AS ranking,
        user_id,
        label_id,
        level
    FROM levels
    UNION ALL
    SELECT
        'sized' AS ranking,
        levels.user_id,
        levels.label_id,
        levels.level + if(levels.member, 10000, 0) AS level
    FROM levels
    INNER JOIN users ON levels.user_id = users.user_id
    WHERE users.active
    UNION ALL
    SELECT
        'keyword' AS ranking,
        user_id,
        label_id,
        sessions AS level
    FROM keyword_counts
)

SELECT
    ranked.ranking,
    ranked.label_id,
    count(*) AS users,
    count(label_searchers.user_id) AS searchers
FROM ranked
LEFT JOIN label_searchers
    ON ranked.user_id = label_searchers.user_id AND ranked.label_id = label_searchers.label_id
GROUP BY ranked.ranking, ranked.label_id, ranked.level
ORDER BY ranked.ranking ASC, ranked.label_id ASC, ranked.level DESC
