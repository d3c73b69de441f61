-- The one row counts the days on which any ad was shown.
SELECT count(DISTINCT ts::DATE) AS days
FROM people_impressions
