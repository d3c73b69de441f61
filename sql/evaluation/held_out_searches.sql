-- One row is a query that a user typed after the last day of history.
SELECT DISTINCT
    user_id,
    query
FROM people_searches
WHERE ts::DATE > $as_of
