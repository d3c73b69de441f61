-- One row is a user who was shown ads of a campaign.
SELECT
    ad_events.user_id,
    ads.campaign,
    sum(ad_events.impressions)::BIGINT AS impressions,
    sum(ad_events.clicks)::BIGINT AS clicks
FROM ad_events
INNER JOIN ads ON ad_events.ad_id = ads.ad_id
WHERE ads.campaign IS NOT NULL
GROUP BY ad_events.user_id, ads.campaign
