-- One row is a user who could be in an audience. Rank 1 searched most of late.
SELECT
    user_id,
    row_number() OVER (ORDER BY recent_searches DESC, searches DESC, user_id ASC) AS activity_rank
FROM users
WHERE active
