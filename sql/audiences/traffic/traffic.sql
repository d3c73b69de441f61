-- One row is an active user's searches, or their impressions of one mix of ads that counts for a topic.
-- Each is summed three times, by the weights that its day has in `search_periods` or `ad_periods`.
WITH shown AS (
    SELECT
        people_impressions.user_id,
        ad_topics.mix,
        sum(ad_periods.recent) AS recent,
        sum(ad_periods.early) AS early,
        sum(ad_periods.late) AS late
    FROM people_impressions
    INNER JOIN ad_periods ON people_impressions.ts::DATE = ad_periods.day
    INNER JOIN ad_topics ON people_impressions.ad_id = ad_topics.ad_id
    WHERE ad_periods.recent + ad_periods.early + ad_periods.late > 0
    GROUP BY people_impressions.user_id, ad_topics.mix
),

mixes AS (
    SELECT DISTINCT
        mix,
        unnest(topics) AS topic
    FROM ad_topics
),

counted AS (
    SELECT
        shown.user_id,
        mixes.topic,
        -- Only labels are ever combined, so the other topics need one row a user.
        if(starts_with(mixes.topic, 'label/'), shown.mix, 0) AS mix,
        shown.recent,
        shown.early,
        shown.late
    FROM shown
    INNER JOIN mixes ON shown.mix = mixes.mix
    UNION ALL
    SELECT
        people_searches.user_id,
        'searches' AS topic,
        0 AS mix,
        search_periods.recent,
        search_periods.early,
        search_periods.late
    FROM people_searches
    INNER JOIN search_periods ON people_searches.ts::DATE = search_periods.day
    WHERE search_periods.recent + search_periods.early + search_periods.late > 0
)

SELECT
    counted.topic,
    numbered_users.user_number,
    counted.mix,
    counted.user_id,
    sum(counted.recent)::INT AS recent,
    sum(counted.early)::INT AS early,
    sum(counted.late)::INT AS late
FROM counted
INNER JOIN numbered_users ON counted.user_id = numbered_users.user_id
WHERE numbered_users.active
GROUP BY counted.topic, numbered_users.user_number, counted.mix, counted.user_id
ORDER BY counted.topic, numbered_users.user_number, counted.mix
