-- The one row counts the users whom the next export would add to a segment, and those whom it would remove.
-- It says whether the segment is then empty, as one under $min_size people is.
WITH sendable AS (
    SELECT members.user_id
    FROM members
    LEFT JOIN links ON members.user_id = links.user_id
    QUALIFY count(DISTINCT coalesce(links.key, members.user_id)) OVER () >= $min_size
)

SELECT
    count(*) FILTER (targeted.user_id IS NULL) AS additions,
    count(*) FILTER (sendable.user_id IS NULL) AS removals,
    count(sendable.user_id) = 0 AS is_empty
FROM sendable
FULL JOIN targeted ON sendable.user_id = targeted.user_id
