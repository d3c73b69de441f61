-- One row is a band of users and a number k: the share of the band's held-out users with at least k labels.
-- A band goes by earlier searches, from `min_searches` up to the next band's. NULL is the band of all users.
WITH profile_sizes AS (
    SELECT
        user_id,
        count(*) AS labels
    FROM scores
    WHERE member
    GROUP BY user_id
),

banded AS (
    SELECT
        coalesce(profile_sizes.labels, 0) AS labels,
        CASE
            WHEN users.searches >= 100 THEN 100
            WHEN users.searches >= 10 THEN 10
            WHEN users.searches >= 3 THEN 3
            WHEN users.searches >= 1 THEN 1
            ELSE 0
        END AS min_searches
    FROM held_out_users
    LEFT JOIN users ON held_out_users.user_id = users.user_id
    LEFT JOIN profile_sizes ON held_out_users.user_id = profile_sizes.user_id
)

SELECT
    banded.min_searches,
    sizes.k,
    count(*) AS users,
    count(*) FILTER (WHERE banded.labels >= sizes.k) / count(*) AS share
FROM banded
CROSS JOIN generate_series(1, 10) AS sizes (k)
GROUP BY GROUPING SETS ((banded.min_searches, sizes.k), (sizes.k))
ORDER BY banded.min_searches NULLS FIRST, sizes.k
