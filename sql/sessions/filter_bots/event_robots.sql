-- One row a user whose views, carts and purchases on a day are a robot's, with the rule that says so.
--
-- Reloading a page, or logging it twice, is not another view. Carting and buying speak for a person, so the
-- milder rules leave such users alone. `unevenness` is as in paces.sql.
-- noqa: disable=RF02
WITH busy AS (
    SELECT
        visitor,
        bool_or(event = 'purchase') AS buys,
        bool_and(event = 'view') AS only_views
    FROM events
    GROUP BY visitor
    HAVING count(*) >= 50
),

page_views AS (
    SELECT
        visitor,
        tick,
        epoch(ts) AS moment
    FROM events
    INNER JOIN event_ticks ON events.day = event_ticks.day
    WHERE event = 'view' AND visitor IN (SELECT busy.visitor FROM busy)
    QUALIFY item_id IS DISTINCT FROM lag(item_id) OVER (PARTITION BY visitor ORDER BY ts, item_id)
),

pauses AS (
    SELECT
        *,
        moment - lag(moment) OVER in_order AS pause,
        lead(moment) OVER in_order - moment AS next_pause,
        moment - lag(moment, 49) OVER in_order + tick <= 60
        OR moment - lag(moment, 99) OVER in_order + tick <= 240 AS ends_burst
    FROM page_views
    WINDOW in_order AS (PARTITION BY visitor ORDER BY moment)
),

paces AS (
    SELECT
        visitor,
        count(*) AS times,
        bool_or(ends_burst) AS bursts,
        greatest(max(pause), 86400 - max(moment) + min(moment)) / 3600 AS hours_of_rest,
        avg((pause = next_pause AND pause > 0)::INTEGER) AS equal_pauses,
        median(ln((greatest(pause, next_pause) + tick) / greatest(least(pause, next_pause), 0.001)))
        FILTER (pause + next_pause IS NOT NULL) AS unevenness
    FROM pauses
    GROUP BY visitor
),

crawlers AS (
    SELECT
        paces.visitor,
        CASE
            WHEN $daily_views > 0 AND paces.times > $daily_views * if(busy.buys, 4, 1) THEN 'too_many'
            WHEN $burst AND paces.bursts AND NOT busy.buys THEN 'burst'
            WHEN NOT busy.only_views OR paces.times < 100 THEN NULL
            WHEN $clockwork AND (paces.unevenness < 0.45 OR paces.equal_pauses > 0.9) THEN 'clockwork'
            WHEN $all_day AND paces.hours_of_rest < 2 THEN 'all_day'
        END AS bot_rule
    FROM paces
    INNER JOIN busy ON paces.visitor = busy.visitor
),

marked AS (
    FROM crawlers
    UNION ALL
    -- A robot that searches also opens the results.
    SELECT
        searches.visitor,
        min(robots.bot_rule) AS bot_rule
    FROM searches
    LEFT JOIN robots ON searches.stay = robots.stay
    WHERE searches.visitor IN (SELECT robots.visitor FROM robots)
    GROUP BY searches.visitor
    HAVING 2 * count(robots.bot_rule) > count(*)
)

SELECT
    events.day,
    events.visitor,
    events.user_id,
    min(marked.bot_rule) AS bot_rule
FROM events
INNER JOIN marked ON events.visitor = marked.visitor
WHERE marked.bot_rule IS NOT NULL
GROUP BY events.day, events.visitor, events.user_id
ORDER BY events.day, events.user_id
