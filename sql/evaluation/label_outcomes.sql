-- One row is a user who was shown ads that carry a label.
WITH ad_labels AS (
    SELECT DISTINCT
        ad_keywords.ad_id,
        text_labels.label_id
    FROM ad_keywords
    INNER JOIN text_labels ON ad_keywords.keyword = text_labels.text
)

SELECT
    ad_events.user_id,
    ad_labels.label_id,
    sum(ad_events.impressions)::BIGINT AS impressions,
    sum(ad_events.clicks)::BIGINT AS clicks
FROM ad_events
INNER JOIN ad_labels ON ad_events.ad_id = ad_labels.ad_id
GROUP BY ad_events.user_id, ad_labels.label_id
