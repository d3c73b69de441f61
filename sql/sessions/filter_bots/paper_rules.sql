-- One row a session and a rule of Wang and Chen's that it breaks.
--
-- People trip these rules now and then. So a session must break one with all its searches, or twice over.
-- Events in one tick of a coarse clock need not be close. So a burst must be too large for the whole tick,
-- and the rules about one second or a few are not applied.
-- noqa: disable=RF02,RF04
WITH busy AS (
    SELECT visitor
    FROM day_sessions
    WHERE quick_searches >= $burst_searches AND $burst_searches > 0
),

-- Paging, reloading and reopened tabs repeat a query, so only a user's first use of each counts.
new_queries AS (
    SELECT
        min(day) AS day,
        arg_min(stay, ts) AS stay,
        min(ts) AS ts
    FROM searches
    WHERE visitor IN (SELECT busy.visitor FROM busy)
    GROUP BY visitor, query_hash
),

paced AS (
    SELECT
        stay,
        ts,
        ($burst_searches * ceil(tick / $burst_seconds))::BIGINT AS allowed,
        to_seconds(greatest($burst_seconds - tick + 1, 0)) AS span,
        row_number() OVER in_order AS step,
        ts - lag(ts, allowed) OVER in_order <= span AS ends_burst
    FROM new_queries
    INNER JOIN search_ticks ON new_queries.day = search_ticks.day
    WINDOW in_order AS (PARTITION BY stay ORDER BY ts)
),

bursts AS (
    SELECT
        stay,
        ts,
        allowed,
        count(*) OVER (PARTITION BY stay) AS queries,
        bool_or(ends_burst) OVER (
            PARTITION BY stay ORDER BY step ROWS BETWEEN CURRENT ROW AND allowed FOLLOWING
        ) AS in_burst
    FROM paced
),

split_seconds AS (
    SELECT
        searches.stay,
        count(*) = min(day_sessions.searches) AS is_whole_session
    FROM searches
    INNER JOIN day_sessions ON searches.stay = day_sessions.stay
    INNER JOIN search_ticks ON day_sessions.day = search_ticks.day
    WHERE $two_locations AND search_ticks.tick = 1 AND day_sessions.moves
    GROUP BY searches.stay, date_trunc('second', searches.ts)
    HAVING
        min(searches.location_hash) <> max(searches.location_hash)
        AND min(searches.query_hash) <> max(searches.query_hash)
),

paced_clicks AS (
    SELECT
        hash(clicks.day, session_id) AS stay,
        ad_id,
        least(ts - lag(ts) OVER on_ad, lead(ts) OVER on_ad - ts) AS to_nearest
    FROM clicks
    INNER JOIN click_ticks ON clicks.day = click_ticks.day
    WHERE session_id IS NOT NULL AND tick <= $double_click_seconds
    WINDOW on_ad AS (PARTITION BY clicks.day, session_id, ad_id ORDER BY ts)
),

quick_clicks AS (
    SELECT
        stay,
        count(*) AS clicks
    FROM paced_clicks
    WHERE to_nearest <= to_seconds($double_click_seconds)
    GROUP BY stay, ad_id
),

ids_with_two_queries AS (
    SELECT id_hash
    FROM searches
    WHERE $reused_search_id
    GROUP BY id_hash
    HAVING min(query_hash) <> max(query_hash)
),

queries_by_id AS (
    SELECT
        day,
        hash(day, session_id) AS stay,
        left(lower(query), 200) AS text,
        lag(text) OVER (PARTITION BY day, session_id, search_id ORDER BY ts, query) AS earlier
    FROM stored_searches
    WHERE hash(day, session_id, search_id) IN (SELECT ids_with_two_queries.id_hash FROM ids_with_two_queries)
),

-- A filter or a refinement keeps a word of the query, and a correction keeps most of its letters.
reuses AS (
    SELECT
        stay,
        min(day) AS day,
        count(*) AS times
    FROM queries_by_id
    WHERE
        NOT list_has_any(split(text, ' '), split(earlier, ' '))
        AND NOT contains(text, earlier) AND NOT contains(earlier, text)
        AND 2 * levenshtein(text, earlier) > greatest(strlen(text), strlen(earlier))
    GROUP BY stay
),

day_totals AS (
    SELECT
        day,
        count(*) AS sessions
    FROM day_sessions
    GROUP BY day
)

SELECT
    bursts.stay,
    'burst' AS bot_rule
FROM bursts
INNER JOIN day_sessions ON bursts.stay = day_sessions.stay
WHERE bursts.in_burst
GROUP BY bursts.stay
HAVING
    count(*) >= 2 * (min(bursts.allowed) + 1)
    OR (count(*) = min(bursts.queries) AND min(bursts.ts) = min(day_sessions.started_at))
UNION ALL
SELECT
    stay,
    'two_locations' AS bot_rule
FROM split_seconds
GROUP BY stay
HAVING count(*) >= 2 OR bool_or(is_whole_session)
UNION ALL
-- One double-click is never enough, and some people double-click on everything.
SELECT
    stay,
    'double_click' AS bot_rule
FROM quick_clicks
GROUP BY stay
HAVING max(clicks) >= 4 OR sum(clicks) >= 10
UNION ALL
SELECT
    stay,
    'reused_search_id' AS bot_rule
FROM reuses
INNER JOIN day_totals ON reuses.day = day_totals.day
QUALIFY
    times >= 2  -- Anyone may try another word once.
    -- Where many sessions do it, the site keeps one id for a page view or a visit.
    AND count(*) OVER (PARTITION BY reuses.day) <= greatest(5, day_totals.sessions / 100)
