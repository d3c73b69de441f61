-- One row is a topic and a day, with everyone's searches, or the impressions of the topic's ads.
WITH shown AS (
    SELECT
        ad_events.day,
        ad_events.impressions,
        unnest(ad_topics.topics) AS topic
    FROM ad_events
    INNER JOIN ad_topics ON ad_events.ad_id = ad_topics.ad_id
)

SELECT
    topic,
    day,
    sum(impressions)::BIGINT AS total
FROM shown
GROUP BY topic, day
UNION ALL
SELECT
    'searches' AS topic,
    search_periods.day,
    count(*) AS total
FROM people_searches
INNER JOIN search_periods ON people_searches.ts::DATE = search_periods.day
GROUP BY search_periods.day
ORDER BY ALL
