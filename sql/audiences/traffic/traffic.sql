-- One row is an active user's searches, or their impressions of one mix of ads that counts for a topic.
-- Each is summed three times, by the weights that its day has in `search_periods` or `ad_periods`.
-- Users and topics are grouped and sorted by number, as text is slow.
WITH active_users AS (
    SELECT
        user_id,
        user_number
    FROM numbered_users
    WHERE active
),

shown AS MATERIALIZED (
    SELECT
        active_users.user_number,
        ad_topics.mix,
        sum(ad_periods.recent)::INT AS recent,
        sum(ad_periods.early)::INT AS early,
        sum(ad_periods.late)::INT AS late
    FROM people_impressions
    INNER JOIN ad_periods ON people_impressions.ts::DATE = ad_periods.day
    INNER JOIN ad_topics ON people_impressions.ad_id = ad_topics.ad_id
    INNER JOIN active_users ON people_impressions.user_id = active_users.user_id
    WHERE ad_periods.recent + ad_periods.early + ad_periods.late > 0
    GROUP BY active_users.user_number, ad_topics.mix
),

mix_topics AS (
    SELECT
        mix,
        unnest(topics) AS topic
    FROM ad_topics
    UNION DISTINCT
    SELECT
        NULL AS mix,
        'searches' AS topic
),

mixes AS MATERIALIZED (
    SELECT
        *,
        starts_with(topic, 'label/') AS is_label,
        (dense_rank() OVER (ORDER BY topic))::INT AS topic_number
    FROM mix_topics
),

-- Only labels are ever combined, so the other topics need one row a user.
counted AS (
    SELECT
        mixes.topic_number,
        shown.user_number,
        shown.mix,
        shown.recent,
        shown.early,
        shown.late
    FROM shown
    INNER JOIN mixes ON shown.mix = mixes.mix
    WHERE mixes.is_label
    UNION ALL
    SELECT
        mixes.topic_number,
        shown.user_number,
        0 AS mix,
        sum(shown.recent)::INT AS recent,
        sum(shown.early)::INT AS early,
        sum(shown.late)::INT AS late
    FROM shown
    INNER JOIN mixes ON shown.mix = mixes.mix
    WHERE NOT mixes.is_label
    GROUP BY mixes.topic_number, shown.user_number
    UNION ALL
    SELECT
        (
            SELECT mixes.topic_number FROM mixes
            WHERE mixes.mix IS NULL
        ) AS topic_number,
        active_users.user_number,
        0 AS mix,
        sum(search_periods.recent)::INT AS recent,
        sum(search_periods.early)::INT AS early,
        sum(search_periods.late)::INT AS late
    FROM people_searches
    INNER JOIN search_periods ON people_searches.ts::DATE = search_periods.day
    INNER JOIN active_users ON people_searches.user_id = active_users.user_id
    WHERE search_periods.recent + search_periods.early + search_periods.late > 0
    GROUP BY active_users.user_number
),

topics AS (
    SELECT DISTINCT
        topic_number,
        topic
    FROM mixes
)

SELECT
    topics.topic,
    counted.user_number,
    counted.mix,
    active_users.user_id,
    counted.recent,
    counted.early,
    counted.late
FROM counted
INNER JOIN topics ON counted.topic_number = topics.topic_number
INNER JOIN active_users ON counted.user_number = active_users.user_number
ORDER BY counted.topic_number, counted.user_number, counted.mix
