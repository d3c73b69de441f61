-- One row an ad event that lacks its user or time, with those of the search that it names, or a reason.
-- Reads `unplaced` and `known_searches`. A search of several pages counts from its first.
WITH named AS (
    SELECT
        known_searches.search_id,
        known_searches.user_id,
        min(known_searches.ts) AS ts,
        count(*) OVER (PARTITION BY known_searches.search_id) AS users
    FROM known_searches
    SEMI JOIN unplaced ON known_searches.search_id = unplaced.search_id
    GROUP BY known_searches.search_id, known_searches.user_id
),

-- An event with no user is given one only if no one else has a search with that id.
owned AS (
    SELECT
        unplaced.* REPLACE (
            coalesce(unplaced.user_id, CASE WHEN any_user.users = 1 THEN any_user.user_id END) AS user_id
        ),
        any_user.users
    FROM unplaced
    LEFT JOIN (SELECT DISTINCT ON (search_id) * FROM named) AS any_user  -- noqa: ST05
        ON unplaced.search_id = any_user.search_id
)

SELECT
    owned.* EXCLUDE (users) REPLACE (coalesce(owned.ts, named.ts) AS ts),  -- noqa: AM04
    CASE
        WHEN owned.user_id IS NULL AND owned.users > 1 THEN $several
        WHEN named.ts IS NULL THEN $unknown
        WHEN is_suppressed(owned.user_id) THEN 'suppressed'
    END AS reason
FROM owned
LEFT JOIN named ON owned.search_id = named.search_id AND owned.user_id = named.user_id
