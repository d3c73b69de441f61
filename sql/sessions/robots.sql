-- One row a robot's session, with the first rule that it breaks.
--
-- Events in one tick of a coarse clock need not be close. So a burst must be too large for the whole tick,
-- and the rules about one second or a few are not applied.
WITH sessions AS MATERIALIZED (
    SELECT
        session_id,
        count(*) > $burst_searches AND $burst_searches > 0 AS may_burst,
        min(location) <> max(location) AS moves,
        bool_or(all_day) AS all_day
    FROM searches
    GROUP BY session_id
),

paced_searches AS (
    SELECT
        session_id,
        ts - lag(ts, ($burst_searches * ceil($search_tick / $burst_seconds))::BIGINT)
            OVER (PARTITION BY session_id ORDER BY ts) AS took
    FROM searches
    SEMI JOIN sessions ON searches.session_id = sessions.session_id AND sessions.may_burst
),

paced_clicks AS (
    SELECT
        session_id,
        ts - lag(ts) OVER (PARTITION BY session_id, ad_id ORDER BY ts) AS took
    FROM clicks
    WHERE session_id IS NOT NULL AND $click_tick <= $double_click_seconds
),

broken AS (
    SELECT
        session_id,
        1 AS rule
    FROM paced_searches
    WHERE took <= to_seconds(greatest($burst_seconds - $search_tick + 1, 0))
    UNION ALL
    SELECT
        session_id,
        2 AS rule
    FROM searches
    SEMI JOIN sessions ON searches.session_id = sessions.session_id AND sessions.moves
    WHERE $two_locations AND $search_tick = 1
    GROUP BY session_id, date_trunc('second', ts)
    HAVING min(location) <> max(location)
    UNION ALL
    SELECT
        session_id,
        3 AS rule
    FROM paced_clicks
    WHERE took <= to_seconds($double_click_seconds)
    UNION ALL
    SELECT
        session_id,
        4 AS rule
    FROM searches
    WHERE $reused_search_id
    GROUP BY session_id, hash(search_id)
    HAVING min(hash(query)) <> max(hash(query))
    UNION ALL
    SELECT
        session_id,
        5 AS rule
    FROM sessions
    WHERE $all_day AND all_day
),

owners AS (
    SELECT DISTINCT
        user_id,
        session_id,
        open_on
    FROM searches
    SEMI JOIN broken ON searches.session_id = broken.session_id
)

SELECT
    owners.user_id,
    owners.session_id,
    owners.open_on,
    list_value('burst', 'two_locations', 'double_click', 'reused_search_id', 'all_day')[min(broken.rule)]
        AS bot_rule
FROM owners
INNER JOIN broken ON owners.session_id = broken.session_id
GROUP BY owners.user_id, owners.session_id, owners.open_on
ORDER BY owners.session_id
