-- One row a user of a day. `script` is set only for a user with one session: a probe, which checks a
-- site by running the same queries again and again, takes a new id each time.
SELECT
    visitor,
    min(day) AS day,  -- noqa: RF04
    sum(searches) AS searches,
    min(started_at) AS started_at,
    CASE WHEN count(*) = 1 THEN min(script) END AS script,
    min(one_query) AS one_query
FROM day_sessions
GROUP BY visitor
