-- One row is an active user, who could be in an audience. Rank 1 has the most recent searches.
SELECT
    user_id,
    row_number() OVER (ORDER BY recent_searches DESC, searches DESC, user_id ASC) AS activity_rank
FROM users
WHERE active
