-- One row is one of the $top ad keywords with most clicks. (The paper ranks by revenue, which the log lacks.)
-- Some ads' keywords are copied from a user's query, so one is listed only if five people saw an ad with it.
WITH ad_totals AS (
    SELECT
        ad_id,
        count(*) AS users,
        sum(impressions) AS impressions,
        sum(clicks) AS clicks
    FROM ad_events
    GROUP BY ad_id
)

SELECT
    ad_keywords.keyword,
    sum(ad_totals.impressions)::BIGINT AS impressions,
    sum(ad_totals.clicks)::BIGINT AS clicks,
    ad_keywords.keyword IN (SELECT text_labels.text FROM text_labels) AS labelled
FROM ad_keywords
INNER JOIN ad_totals ON ad_keywords.ad_id = ad_totals.ad_id
GROUP BY ad_keywords.keyword
HAVING max(ad_totals.users) >= 5
ORDER BY sum(ad_totals.clicks) DESC, sum(ad_totals.impressions) DESC, ad_keywords.keyword ASC
LIMIT $top
