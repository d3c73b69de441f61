-- One row per search of the user's last session, which ends with the search to score.
SELECT *  -- noqa: AM04
FROM searches
WHERE session = (SELECT max(searches.session) FROM searches)
