-- One row: all the impressions and clicks of the held-out window.
SELECT
    coalesce(sum(impressions), 0) AS impressions,
    coalesce(sum(clicks), 0) AS clicks
FROM ad_events
