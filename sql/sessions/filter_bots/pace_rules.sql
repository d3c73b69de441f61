-- One row a session and a rule that its user breaks over the whole day, in one session or in many.
WITH users AS (
    SELECT
        day,
        subject AS visitor,
        CASE
            -- Some people hardly rest either, but their searches come in clusters.
            WHEN $all_day AND hours_of_rest < CASE WHEN long_pauses > 0.5 THEN 5 ELSE 2 END THEN 'all_day'
            WHEN $clockwork AND is_clockwork THEN 'clockwork'
        END AS bot_rule
    FROM paces
    WHERE NOT is_script AND bot_rule IS NOT NULL
),

scripts AS (
    SELECT
        *,
        len(times_by_four_hours) = 6 AND list_min(times_by_four_hours) >= times / 12 AS has_no_night
    FROM paces
    WHERE is_script AND $probes
),

-- How many users search more than once for each who searches once, leaving out those who may be probes.
usual AS (
    SELECT
        visitors.day,
        count_if(visitors.searches > 1) / greatest(count_if(visitors.searches = 1), 1) AS odds
    FROM visitors
    ANTI JOIN scripts ON visitors.script = scripts.subject AND scripts.has_no_night
    GROUP BY visitors.day
),

-- Some of the people who like a query go on to search for other things. A probe's ids never do.
searchers AS (
    SELECT
        searches.day,
        searches.query_hash AS one_query,
        count(DISTINCT searches.visitor) AS users
    FROM searches
    SEMI JOIN scripts
        ON searches.day = scripts.day AND searches.query_hash = scripts.one_query AND scripts.has_no_night
    WHERE searches.visitor NOT IN (SELECT users.visitor FROM users)
    GROUP BY searches.day, searches.query_hash
),

probes AS (
    SELECT
        scripts.day,
        scripts.subject AS script
    FROM scripts
    LEFT JOIN usual ON scripts.day = usual.day
    LEFT JOIN searchers ON scripts.day = searchers.day AND scripts.one_query = searchers.one_query
    WHERE
        (scripts.is_clockwork AND scripts.hours >= 3)
        OR (
            scripts.has_no_night
            AND scripts.times * usual.odds >= greatest(10, 5 * (searchers.users - scripts.times))
        )
),

busiest AS (
    SELECT subject AS visitor
    FROM paces
    WHERE NOT is_script AND times > $daily_queries AND $daily_queries > 0
),

day_totals AS (
    SELECT
        day,
        count(DISTINCT visitor) AS visitors,
        count(DISTINCT script) AS scripts
    FROM day_sessions
    GROUP BY day
),

-- If nearly all users or half of all scripts look like robots, the cause is how the log's times were written.
marked AS (
    SELECT
        users.visitor,
        users.bot_rule
    FROM users
    INNER JOIN day_totals ON users.day = day_totals.day
    QUALIFY count(*) OVER (PARTITION BY users.day) < 0.9 * day_totals.visitors
    UNION ALL
    SELECT
        visitor,
        'too_many' AS bot_rule
    FROM searches
    WHERE visitor IN (SELECT busiest.visitor FROM busiest)
    GROUP BY visitor
    HAVING count(DISTINCT query_hash) > $daily_queries
    UNION ALL
    SELECT
        visitor,
        'probe' AS bot_rule
    FROM visitors
    WHERE script IN (
        SELECT probes.script
        FROM probes
        INNER JOIN day_totals ON probes.day = day_totals.day
        QUALIFY count(*) OVER (PARTITION BY probes.day) < 0.5 * day_totals.scripts
    )
)

SELECT
    day_sessions.stay,
    marked.bot_rule
FROM day_sessions
INNER JOIN marked ON day_sessions.visitor = marked.visitor
UNION ALL
SELECT
    stay,
    'all_day' AS bot_rule
FROM day_sessions
WHERE $all_day AND all_day
