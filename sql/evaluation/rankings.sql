-- One row is a group of users who tie in one of a label's three rankings, best first, and how many of them
-- then searched for the label. `audience` ranks by score, rounded to steps of 2% in its odds. `keyword` ranks
-- by the number of sessions with the label's keyword. `sized` ranks active users as an audience of a chosen
-- size takes them: members by score, and then the others by score.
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
