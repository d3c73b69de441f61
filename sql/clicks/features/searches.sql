-- One row per search on $days, placed in Wang and Chen's sessions: pauses of 10 minutes at most, 8 hours in
-- all. `impressions` and `clicked` say what the search drew in the end. Features may read only what was known
-- in time: the `known_` columns hold what had happened when the user searched again, and the `_that_day`
-- columns what had happened by midnight.
-- `search` is a row number in order of bucket, so that the order is the same with any number of shards.
WITH ordered AS (
    SELECT
        *,
        row_number() OVER (ORDER BY bucket, user_id, ts, search_id) AS search,
        coalesce(lead(ts) OVER by_user, 'infinity') AS next_ts,
        coalesce(ts > lag(ts) OVER by_user + INTERVAL 10 MINUTE, TRUE)
        OR coalesce(session_id != lag(session_id) OVER by_user, FALSE) AS after_gap,
        -- A visit is a session as `sessionize` cut it, with the longer pause of sessions.gap_minutes.
        max(ts) OVER (PARTITION BY user_id, session_id) AS visit_ended_at
    FROM people_searches
    WHERE list_contains($days, ts::DATE)
    WINDOW by_user AS (PARTITION BY user_id ORDER BY ts, search_id)
),

-- A run is a user's searches with no long pause between them. It is one session, unless it passes 8 hours.
runs AS (
    SELECT
        *,
        max(if(after_gap, ts, NULL)) OVER (PARTITION BY user_id ORDER BY search) AS run_started_at,
        max(if(after_gap, search, NULL)) OVER (PARTITION BY user_id ORDER BY search) AS run
    FROM ordered
),

placed AS (
    SELECT
        *,
        min(search) OVER by_session AS session,
        min(ts) OVER by_session AS started_at,
        max(ts) OVER by_session AS ended_at
    FROM runs
    WINDOW by_session AS (PARTITION BY run, epoch_ms(ts - run_started_at) // (8 * 3600 * 1000))
),

events AS (
    SELECT
        s.search,
        i.ad_id,
        i.position,
        i.clicked,
        i.ts <= s.next_ts AS known,
        i.clicked AND i.clicked_at < s.next_ts AS known_click,
        i.ts::DATE <= s.ts::DATE AS same_day,
        i.clicked AND i.clicked_at::DATE <= s.ts::DATE AS same_day_click
    FROM ordered AS s
    INNER JOIN people_impressions AS i ON s.user_id = i.user_id AND s.search_id = i.search_id
),

outcomes AS (
    SELECT
        search,
        count(*) AS impressions,
        bool_or(clicked) AS clicked,
        count_if(same_day) AS impressions_that_day,
        bool_or(same_day_click) AS clicked_that_day,
        list(ad_id) FILTER (known) AS ads,
        list(position) FILTER (known AND position IS NOT NULL) AS ranks,
        list_sort(list({ 'position': position, 'ad_id': ad_id }) FILTER (known_click)) AS clicks
    FROM events
    GROUP BY search
)

SELECT
    s.search,
    s.session,
    s.search - s.session + 1 AS step,
    s.user_id,
    s.search_id,
    s.ts,
    s.run_started_at,
    s.started_at,
    s.ended_at,
    s.visit_ended_at,
    s.query,
    s.page,
    s.location,
    t.text_key AS query_key,
    t.terms,
    t.pairs,
    coalesce(o.impressions, 0) AS impressions,
    coalesce(o.clicked, FALSE) AS clicked,
    coalesce(o.impressions_that_day, 0)::INT AS impressions_that_day,
    coalesce(o.clicked_that_day, FALSE) AS clicked_that_day,
    o.clicks IS NOT NULL AS known_click,
    coalesce(o.ads, []) AS known_ads,
    coalesce(o.ranks, []) AS known_ranks,
    coalesce([c.ad_id FOR c IN o.clicks], []) AS known_clicks,
    coalesce([c.position FOR c IN o.clicks], []) AS known_click_ranks
FROM placed AS s
INNER JOIN query_texts AS t ON s.query = t.text
LEFT JOIN outcomes AS o ON s.search = o.search
