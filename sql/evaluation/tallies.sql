-- One row sums a label's users who share a fold and are in the same of its audiences. A user is in one fold
-- for all labels, so folds are independent even though labels share users.
SELECT
    label_id,
    fold,
    audience,
    keyword,
    placebo,
    count(*) FILTER (WHERE impressions > 0) AS impressed,
    count(*) FILTER (WHERE clicks > 0) AS clicked,
    sum(impressions)::BIGINT AS impressions,
    sum(clicks)::BIGINT AS clicks,
    sum(impressions * impressions)::BIGINT AS impressions_squared,
    sum(clicks * clicks)::BIGINT AS clicks_squared,
    sum(impressions * clicks)::BIGINT AS impressions_by_clicks,
    count(*) FILTER (WHERE known_searcher) AS searchers
FROM placements
GROUP BY ALL
