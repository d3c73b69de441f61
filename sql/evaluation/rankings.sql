-- One row is the users who tie in a label's ranking, best first, and how many of them then searched for it.
-- The model ranks by score, in steps of 2% in its odds; the keyword ranks by sessions that hold it.
WITH ranked AS (
    SELECT
        'audience' AS ranking,
        user_id,
        label_id,
        round(50 * ln((score::DOUBLE + 1e-7) / (1 - score::DOUBLE + 1e-7)))::INTEGER AS level,
        score
    FROM scores
    UNION ALL
    SELECT
        'keyword' AS ranking,
        user_id,
        label_id,
        sessions AS level,
        sessions AS score
    FROM keyword_counts
)

SELECT
    ranked.ranking,
    ranked.label_id,
    min(ranked.score) AS score,
    count(*) AS users,
    count(label_searchers.user_id) AS searchers
FROM ranked
LEFT JOIN label_searchers
    ON ranked.user_id = label_searchers.user_id AND ranked.label_id = label_searchers.label_id
GROUP BY ranked.ranking, ranked.label_id, ranked.level
ORDER BY ranked.ranking ASC, ranked.label_id ASC, ranked.level DESC
