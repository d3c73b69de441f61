-- The one row counts the ids that the next export would add to a segment, and those that it would remove.
-- It says whether the segment is then empty, as one under $min_size people is.
WITH sendable AS (
    SELECT coalesce(members.email, members.user_id) AS id
    FROM members
    LEFT JOIN links ON members.user_id = links.user_id
    QUALIFY count(DISTINCT coalesce(links.key, members.user_id)) OVER () >= $min_size
)

SELECT
    count(*) FILTER (targeted.id IS NULL) AS additions,
    count(*) FILTER (sendable.id IS NULL) AS removals,
    count(sendable.id) = 0 AS is_empty
FROM sendable
FULL JOIN targeted ON sendable.id = targeted.id
