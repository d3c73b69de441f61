-- One row is an ad that was shown, with every topic that it counts for: all ads, its labels and its campaign.
-- Ads with the same topics share a `mix`, by which an ad with two of an audience's labels counts once.
WITH pairs AS (
    SELECT
        ad_id,
        'ads' AS topic
    FROM ad_events
    UNION DISTINCT
    SELECT
        ad_id,
        'label/' || label_id AS topic
    FROM ad_labels
    UNION DISTINCT
    SELECT
        ad_id,
        'campaign/' || campaign AS topic
    FROM ads
    WHERE campaign IS NOT NULL AND ad_id IN (SELECT ad_events.ad_id FROM ad_events)
),

listed AS (
    SELECT
        ad_id,
        list(topic ORDER BY topic) AS topics
    FROM pairs
    GROUP BY ad_id
)

SELECT
    ad_id,
    topics,
    (dense_rank() OVER (ORDER BY topics))::INT AS mix
FROM listed
