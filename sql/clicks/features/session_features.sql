-- One row per chosen search, in order: the paper's features that count and compare within a session.
-- Of the search itself, they read only the query, its time and its page.
WITH counted AS (
    SELECT
        *,
        len(known_ads) AS ads,
        len(known_clicks) AS clicks,
        trim(lower(query)) AS typed,
        regexp_matches(typed, '^(https?://|www[. ])|^\S+\.[a-z]{2,}(/\S*)?$') AS is_url,
        [len(list_filter(known_click_ranks, LAMBDA r: r = m)) FOR m IN range(1, 9)] AS click_at,
        [len(list_filter(known_ranks, LAMBDA r: r = m)) FOR m IN range(1, 9)] AS ad_at,
        md5_number_lower(regexp_replace(typed, '^www\W|\Wcom$|\s', '', 'g')) AS site_key
    FROM chosen
),

totals AS (
    SELECT
        *,
        lag(terms) OVER in_order AS previous_terms,
        coalesce(len(list_intersect(terms, previous_terms)), 0) AS shared_terms,
        coalesce(sum(ads) OVER earlier, 0)::INT AS session_ads,
        coalesce(sum(clicks) OVER earlier, 0)::INT AS session_clicks,
        max(if(clicks > 0, step, NULL)) OVER earlier AS last_click_step,
        coalesce(max(if(clicks = 0, step, NULL)) OVER earlier, 0) AS last_unclicked_step,
        [
            sum(ad_at[1]) OVER earlier,
            sum(ad_at[2]) OVER earlier,
            sum(ad_at[3]) OVER earlier,
            sum(ad_at[4]) OVER earlier,
            sum(ad_at[5]) OVER earlier,
            sum(ad_at[6]) OVER earlier,
            sum(ad_at[7]) OVER earlier,
            sum(ad_at[8]) OVER earlier
        ]::INT[] AS ads_at,
        [
            sum(click_at[1]) OVER earlier,
            sum(click_at[2]) OVER earlier,
            sum(click_at[3]) OVER earlier,
            sum(click_at[4]) OVER earlier,
            sum(click_at[5]) OVER earlier,
            sum(click_at[6]) OVER earlier,
            sum(click_at[7]) OVER earlier,
            sum(click_at[8]) OVER earlier
        ]::INT[] AS clicks_at
    FROM counted
    WINDOW
        in_order AS (PARTITION BY session ORDER BY step),
        earlier AS (in_order ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
)

SELECT
    user_id,
    search_id,
    ts,
    clicked,
    query_key,
    md5_number_lower(concat(lag(query_key) OVER in_order, '>', query_key)) AS transition_key,
    step,
    page,
    len(terms) AS term_count,
    len(typed) AS query_length,
    is_url,
    -- Informational, navigational or transactional, by rules of the kind that Jansen, Booth and Spink give.
    CASE
        WHEN is_url OR site_key IN (SELECT sites.key FROM sites) THEN [0, 1, 0]
        WHEN regexp_matches(typed, '\b(login|log in|sign in|homepage|website|official site)\b') THEN [0, 1, 0]
        WHEN
            regexp_matches(typed, '\b(buy|order|shop|rent|rental|hire|booking|cheap|sale|price|deal)s?\b')
            OR regexp_matches(typed, '\b(coupon|discount|ticket|download|software|game|chat|mp3|pdf)s?\b')
            OR regexp_matches(typed, '\b(lyric|song|movie|video|image|picture|photo|recipe)s?\b')
            THEN [0, 0, 1]
        ELSE [1, 0, 0]
    END AS query_type,
    shared_terms / sqrt(greatest(len(terms) * len(previous_terms), 1)) AS similarity,
    shared_terms / greatest(len(terms), 1) AS overlap,
    epoch(ts - first_value(ts) OVER in_order) AS first_seconds,
    lag(page, 1) OVER in_order AS previous_1_page,
    epoch(ts - lag(ts, 1) OVER in_order) AS previous_1_seconds,
    lag(ads, 1) OVER in_order AS previous_1_ads,
    lag(clicks > 0, 1) OVER in_order AS previous_1_clicked,
    lag(clicks, 1) OVER in_order AS previous_1_clicks,
    coalesce(lag(click_at, 1) OVER in_order, [0, 0, 0, 0, 0, 0, 0, 0]) AS previous_1_clicks_by_rank,
    lag(page, 2) OVER in_order AS previous_2_page,
    epoch(ts - lag(ts, 2) OVER in_order) AS previous_2_seconds,
    lag(ads, 2) OVER in_order AS previous_2_ads,
    lag(clicks > 0, 2) OVER in_order AS previous_2_clicked,
    lag(clicks, 2) OVER in_order AS previous_2_clicks,
    coalesce(lag(click_at, 2) OVER in_order, [0, 0, 0, 0, 0, 0, 0, 0]) AS previous_2_clicks_by_rank,
    len(list_intersect(lag(known_ads) OVER in_order, lag(known_ads, 2) OVER in_order)) AS repeated_ads,
    session_ads,
    session_clicks,
    session_clicks / greatest(session_ads, 1) AS session_click_rate,
    session_clicks - lag(session_clicks, step - 1 - last_unclicked_step) OVER in_order AS streak_clicks,
    step - 1 - last_unclicked_step AS streak_searches,
    step - last_click_step AS searches_since_click,
    [coalesce(n, 0) FOR n IN ads_at] AS ads_by_rank,
    [coalesce(n, 0) FOR n IN clicks_at] AS clicks_by_rank,
    [coalesce(clicks_at[m], 0) / greatest(ads_at[m], 1) FOR m IN range(1, 9)] AS click_rate_by_rank
FROM totals
WINDOW in_order AS (PARTITION BY session ORDER BY step)
ORDER BY search
