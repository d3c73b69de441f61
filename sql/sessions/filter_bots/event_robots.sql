-- One row a user whose views, carts and purchases on the day are a robot's, with the rule that says so.
--
-- A user who buys is no crawler. Going back to an item, or logging it twice, is not a new item, so only
-- the first view of each counts. `unevenness` is as in paces.sql.
WITH busy AS (
    SELECT user_id
    FROM events
    GROUP BY user_id
    HAVING count(*) >= 30 AND NOT bool_or(event = 'purchase')
),

first_views AS (
    SELECT
        user_id,
        epoch(min(ts)) AS moment
    FROM events
    WHERE event = 'view' AND user_id IN (SELECT busy.user_id FROM busy)
    GROUP BY user_id, item_id
),

pauses AS (
    SELECT
        *,
        moment - lag(moment) OVER in_order AS pause,
        lead(moment) OVER in_order - moment AS next_pause,
        moment - lag(moment, 100) OVER in_order AS seconds_for_100
    FROM first_views
    WINDOW in_order AS (PARTITION BY user_id ORDER BY moment)
),

paces AS (
    SELECT
        user_id,
        count(*) AS items,
        min(seconds_for_100) + $tick AS seconds_for_100,
        greatest(max(pause), 86400 - max(moment) + min(moment)) / 3600 AS hours_of_rest,
        median(ln((greatest(pause, next_pause) + $tick) / greatest(least(pause, next_pause), 0.001)))
        FILTER (pause + next_pause IS NOT NULL) AS unevenness
    FROM pauses
    GROUP BY user_id
),

marked AS (
    SELECT
        user_id,
        CASE
            WHEN $daily_items > 0 AND items > $daily_items THEN 'too_many'
            WHEN $burst AND seconds_for_100 <= 240 THEN 'burst'
            WHEN $all_day AND items >= 50 AND hours_of_rest < 2 THEN 'all_day'
            WHEN $clockwork AND items >= 100 AND unevenness < 0.45 THEN 'clockwork'
        END AS bot_rule
    FROM paces
    UNION ALL
    -- A robot that searches also opens the results.
    SELECT
        searches.user_id,
        min(robots.bot_rule) AS bot_rule
    FROM searches
    LEFT JOIN robots ON searches.session_id = robots.session_id
    WHERE searches.user_id IN (SELECT robots.user_id FROM robots)
    GROUP BY searches.user_id
    HAVING 2 * count(robots.bot_rule) > count(*)
)

SELECT
    events.user_id,
    min(events.ts)::DATE AS day,  -- noqa: RF04
    min(marked.bot_rule) AS bot_rule
FROM events
INNER JOIN marked ON events.user_id = marked.user_id
WHERE marked.bot_rule IS NOT NULL
GROUP BY events.user_id
ORDER BY events.user_id
