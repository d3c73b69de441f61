-- One row is one user who was active when the held-out window began, or who was shown an ad in it,
-- or who was known by then and searched for a label in it.
WITH everyone AS (
    SELECT
        user_id,
        active
    FROM users
    WHERE active OR user_id IN (SELECT label_searchers.user_id FROM label_searchers)
    UNION ALL
    SELECT
        user_id,
        false AS active
    FROM label_outcomes
    UNION ALL
    SELECT
        user_id,
        false AS active
    FROM campaign_outcomes
)

SELECT
    user_id,
    (row_number() OVER (ORDER BY md5_number_lower(user_id), user_id) - 1)::INT AS user_number,
    bool_or(active) AS active
FROM everyone
GROUP BY user_id
ORDER BY user_number
