-- One row is the totals of a label's users who have the same fold, and are in or out of each of its three
-- audiences alike. A user has the same fold for every label, so no two folds share a user.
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
