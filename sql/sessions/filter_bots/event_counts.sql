-- One row: how many of a day's events are robots', how many users have events, and how many of those also searched.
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
