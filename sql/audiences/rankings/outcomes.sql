-- One row is one user who, in the held-out window, was shown an ad of one label or of one campaign,
-- or who was known before it and searched for one label. Such a search stands as one impression.
WITH outcomes AS (
    SELECT
        user_id,
        'label' AS kind,
        label_id AS target,
        impressions,
        clicks
    FROM label_outcomes
    UNION ALL
    SELECT
        user_id,
        'campaign' AS kind,
        campaign AS target,
        impressions,
        clicks
    FROM campaign_outcomes
    UNION ALL
    SELECT
        user_id,
        'search' AS kind,
        label_id AS target,
        1 AS impressions,
        0 AS clicks
    FROM label_searchers
    WHERE user_id IN (SELECT users.user_id FROM users)
)

SELECT
    outcomes.user_id,
    numbered_users.user_number,
    outcomes.kind,
    outcomes.target,
    outcomes.impressions,
    outcomes.clicks
FROM outcomes
INNER JOIN numbered_users ON outcomes.user_id = numbered_users.user_id
ORDER BY outcomes.kind, outcomes.target, numbered_users.user_number
