-- One row is a search by the user $user_id, in time order. Where the plan clusters, it has its theme and terms.
-- noqa: disable=AM04
SELECT *
FROM scored_searches
WHERE user_id = $user_id
ORDER BY session, day, query
