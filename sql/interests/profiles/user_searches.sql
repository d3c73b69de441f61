-- One row is a search by the user $user_id, in time order, with its theme and terms if the plan clusters.
-- noqa: disable=AM04
SELECT *
FROM scored_searches
WHERE user_id = $user_id
ORDER BY session, day, query
