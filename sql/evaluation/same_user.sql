-- One row is a fold of users. Over all folds, own / other is how much more users click on the ads of their
-- own labels than on other labels' ads. Each user is compared only with themselves (a Mantel-Haenszel rate
-- ratio), so how much they like clicking cancels out. Sums are whole millionths, which add up alike in any
-- order.
WITH label_rates AS (
    SELECT
        label_id,
        sum(clicks) / sum(impressions) AS rate
    FROM placements
    WHERE impressions > 0
    GROUP BY label_id
),

expectations AS (
    SELECT
        placements.user_id,
        placements.fold,
        placements.audience,
        placements.clicks,
        (1e6 * placements.impressions * label_rates.rate)::BIGINT AS expected
    FROM placements
    INNER JOIN label_rates ON placements.label_id = label_rates.label_id
),

strata AS (
    SELECT
        fold,
        sum(clicks) FILTER (WHERE audience) AS own_clicks,
        sum(clicks) FILTER (WHERE NOT audience) AS other_clicks,
        sum(expected) FILTER (WHERE audience) / sum(expected) AS own_share
    FROM expectations
    WHERE expected > 0
    GROUP BY user_id, fold
)

SELECT
    fold,
    sum((1e6 * own_clicks * (1 - own_share))::BIGINT)::BIGINT AS own,
    sum((1e6 * other_clicks * own_share)::BIGINT)::BIGINT AS other
FROM strata
WHERE own_clicks + other_clicks > 0
GROUP BY fold
