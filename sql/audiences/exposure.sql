-- One row is one user who, in the held-out window, was shown an ad of the labels or campaigns in $targets.
SELECT
    user_number,
    sum(impressions)::BIGINT AS impressions,
    sum(clicks)::BIGINT AS clicks
FROM outcomes
WHERE kind = $kind AND target IN $targets
GROUP BY user_number
