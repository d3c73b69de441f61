-- One row a day with events: those by robots, its users with events, and those of them who also searched.
WITH users AS (
    SELECT
        day,
        visitor,
        count(*) AS events
    FROM events
    GROUP BY day, visitor
)

SELECT
    day,
    coalesce(sum(events) FILTER (visitor IN (SELECT event_robots.visitor FROM event_robots)), 0) AS by_robots,
    count(*) AS users,
    count(*) FILTER (visitor IN (SELECT visitors.visitor FROM visitors)) AS searchers
FROM users
GROUP BY day
