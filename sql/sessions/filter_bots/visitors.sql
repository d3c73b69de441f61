-- One row a user of the day. `script` is set for one who came once, as a probe's fresh id does.
SELECT
    visitor,
    sum(searches) AS searches,
    min(started_at) AS started_at,
    CASE WHEN count(*) = 1 THEN min(script) END AS script,
    min(one_query) AS one_query
FROM day_sessions
GROUP BY visitor
