-- One row is a user whose history is as it was for an earlier plan, and whose themes are all still there.
-- Expiry takes rows out of those themes, and the same days may have been loaded again since.
WITH themed AS (
    SELECT
        user_id,
        count(*) AS searches
    FROM earlier_themes
    GROUP BY user_id
)

SELECT digests.user_id
FROM digests
SEMI JOIN earlier_digests USING (user_id, digest)
SEMI JOIN themed USING (user_id, searches)
