-- One row is a user who saw a label's ads or searched for it, and which of its three audiences held them.
-- The placebo is the most active users, as many as the label has members.
WITH outcomes AS (
    SELECT
        coalesce(shown.user_id, searchers.user_id) AS user_id,
        coalesce(shown.label_id, searchers.label_id) AS label_id,
        coalesce(shown.impressions, 0) AS impressions,
        coalesce(shown.clicks, 0) AS clicks,
        searchers.user_id IS NOT NULL AS searched
    FROM label_outcomes AS shown
    FULL OUTER JOIN label_searchers AS searchers
        ON shown.user_id = searchers.user_id AND shown.label_id = searchers.label_id
)

SELECT
    outcomes.user_id,
    outcomes.label_id,
    outcomes.impressions,
    outcomes.clicks,
    outcomes.searched AND users.user_id IS NOT NULL AS known_searcher,
    ranks.user_id IS NOT NULL AS active,
    scores.score,
    coalesce(scores.member, FALSE) AS audience,
    keyword.label_id IS NOT NULL AS keyword,
    coalesce(ranks.activity_rank <= sizes.members, FALSE) AS placebo,
    (md5_number_lower(outcomes.user_id) % $folds)::INTEGER AS fold
FROM outcomes
LEFT JOIN users ON outcomes.user_id = users.user_id
LEFT JOIN activity_ranks AS ranks ON outcomes.user_id = ranks.user_id
LEFT JOIN audience_sizes AS sizes ON outcomes.label_id = sizes.label_id
LEFT JOIN scores ON outcomes.user_id = scores.user_id AND outcomes.label_id = scores.label_id
LEFT JOIN keyword_audiences AS keyword
    ON ranks.activity_rank = keyword.activity_rank AND outcomes.label_id = keyword.label_id
