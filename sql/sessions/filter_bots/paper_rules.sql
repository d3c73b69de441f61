-- One row a session and a rule of Wang and Chen's that it breaks.
--
-- People trip these rules now and then. So a session must break one with all its searches, or twice over.
-- Events in one tick of a coarse clock need not be close. So a burst must be too large for the whole tick,
-- and the rules about one second or a few are not applied.
WITH busy AS (
    SELECT visitor
    FROM day_sessions
    WHERE searches > $burst_searches AND $burst_searches > 0
),

-- Paging, reloading and reopened tabs repeat a query, so only a user's first use of each counts.
new_queries AS (
    SELECT
        arg_min(session_id, ts) AS session_id,
        min(ts) AS ts
    FROM searches
    WHERE hash(user_id) IN (SELECT busy.visitor FROM busy)
    GROUP BY hash(user_id), hash(query)
),

paced AS (
    SELECT
        session_id,
        ts,
        ($burst_searches * ceil($search_tick / $burst_seconds))::BIGINT AS allowed,
        to_seconds(greatest($burst_seconds - $search_tick + 1, 0)) AS span,
        row_number() OVER in_order AS step,
        ts - lag(ts, allowed) OVER in_order <= span AS ends_burst
    FROM new_queries
    WINDOW in_order AS (PARTITION BY session_id ORDER BY ts)
),

bursts AS (
    SELECT
        session_id,
        ts,
        allowed,
        count(*) OVER (PARTITION BY session_id) AS queries,
        bool_or(ends_burst) OVER (
            PARTITION BY session_id ORDER BY step ROWS BETWEEN CURRENT ROW AND allowed FOLLOWING
        ) AS in_burst
    FROM paced
),

split_seconds AS (
    SELECT
        searches.session_id,
        count(*) = min(day_sessions.searches) AS is_whole_session
    FROM searches
    INNER JOIN day_sessions ON searches.session_id = day_sessions.session_id
    WHERE $two_locations AND $search_tick = 1 AND day_sessions.moves
    GROUP BY searches.session_id, date_trunc('second', searches.ts)
    HAVING min(searches.location) <> max(searches.location) AND min(searches.query) <> max(searches.query)
),

paced_clicks AS (
    SELECT
        session_id,
        ad_id,
        least(ts - lag(ts) OVER on_ad, lead(ts) OVER on_ad - ts) AS to_nearest
    FROM clicks
    WHERE session_id IS NOT NULL AND $click_tick <= $double_click_seconds
    WINDOW on_ad AS (PARTITION BY session_id, ad_id ORDER BY ts)
),

quick_clicks AS (
    SELECT
        session_id,
        count(*) AS clicks
    FROM paced_clicks
    WHERE to_nearest <= to_seconds($double_click_seconds)
    GROUP BY session_id, ad_id
),

ids_with_two_queries AS (
    SELECT hash(session_id, search_id) AS id
    FROM searches
    WHERE $reused_search_id
    GROUP BY id
    HAVING min(hash(query)) <> max(hash(query))
),

queries_by_id AS (
    SELECT
        session_id,
        search_id,
        left(lower(query), 200) AS text,
        lag(text) OVER (PARTITION BY session_id, search_id ORDER BY ts, query) AS earlier
    FROM searches
    WHERE hash(session_id, search_id) IN (SELECT ids_with_two_queries.id FROM ids_with_two_queries)
),

-- A filter or a refinement keeps a word of the query, and a correction keeps most of its letters.
reuses AS (
    SELECT
        session_id,
        count(*) AS times
    FROM queries_by_id
    WHERE
        NOT list_has_any(split(text, ' '), split(earlier, ' '))
        AND NOT contains(text, earlier) AND NOT contains(earlier, text)
        AND 2 * levenshtein(text, earlier) > greatest(strlen(text), strlen(earlier))
    GROUP BY session_id
)

SELECT
    bursts.session_id,
    'burst' AS bot_rule
FROM bursts
INNER JOIN day_sessions ON bursts.session_id = day_sessions.session_id
WHERE bursts.in_burst
GROUP BY bursts.session_id
HAVING
    count(*) >= 2 * (min(bursts.allowed) + 1)
    OR (count(*) = min(bursts.queries) AND min(bursts.ts) = min(day_sessions.started_at))
UNION ALL
SELECT
    session_id,
    'two_locations' AS bot_rule
FROM split_seconds
GROUP BY session_id
HAVING count(*) >= 2 OR bool_or(is_whole_session)
UNION ALL
-- One double-click is never enough, and some people double-click on everything.
SELECT
    session_id,
    'double_click' AS bot_rule
FROM quick_clicks
GROUP BY session_id
HAVING max(clicks) >= 4 OR sum(clicks) >= 10
UNION ALL
SELECT
    session_id,
    'reused_search_id' AS bot_rule
FROM reuses
WHERE
    times >= 2  -- Anyone may try another word once.
    -- Where many sessions do it, the site keeps one id for a page view or a visit.
    AND (SELECT count(*) FROM reuses) <= greatest(5, (SELECT count(*) FROM day_sessions) / 100)
