-- One row: a day's events by robots, its users with events, and those of them who also searched.
WITH users AS (
    SELECT
        user_id,
        count(*) AS events
    FROM events
    GROUP BY user_id
)

SELECT
    coalesce(sum(events) FILTER (user_id IN (SELECT event_robots.user_id FROM event_robots)), 0) AS by_robots,
    count(*) AS users,
    count(*) FILTER (user_id IN (SELECT searches.user_id FROM searches)) AS searchers
FROM users
