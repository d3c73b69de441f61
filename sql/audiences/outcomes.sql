-- One row is one user who, in the held-out window, was shown an ad of one label or of one campaign.
WITH outcomes AS (
    SELECT
        user_id,
        'label' AS kind,
        label_id AS target,
        clicks
    FROM label_outcomes
    UNION ALL
    SELECT
        user_id,
        'campaign' AS kind,
        campaign AS target,
        clicks
    FROM campaign_outcomes
)

SELECT
    outcomes.user_id,
    numbered_users.user_number,
    outcomes.kind,
    outcomes.target,
    outcomes.clicks > 0 AS clicked
FROM outcomes
INNER JOIN numbered_users ON outcomes.user_id = numbered_users.user_id
ORDER BY outcomes.kind, outcomes.target, numbered_users.user_number
