-- One row is an active user, who could be in an audience. Rank 1 has the most recent searches and events.
SELECT
    users.user_id,
    row_number() OVER (
        ORDER BY
            users.recent_searches + coalesce(recent_events.events, 0) DESC,
            users.searches DESC,
            users.user_id ASC
    ) AS activity_rank
FROM users
LEFT JOIN recent_events ON users.user_id = recent_events.user_id
WHERE users.active
