-- One row is a search by a user who is not `unchanged`, in the one order that themes and scores depend on.
SELECT
    user_id,
    session_id,
    ts::DATE AS day,
    query
FROM people_searches
WHERE user_id NOT IN (SELECT unchanged.user_id FROM unchanged)
ORDER BY user_id, ts, query, session_id
