-- One row is a search by a person, with what counting pairs needs of it.
SELECT
    user_id,
    session_id,
    ts::DATE AS day,
    query
FROM people_searches
