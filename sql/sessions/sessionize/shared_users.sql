-- One row an ad source: the day's users in it, and how many of them also searched.
SELECT
    ad_sources.name,
    count(*) AS users,
    count(*) FILTER (users.sources & 1 > 0) AS searchers
FROM users
INNER JOIN (VALUES ('impressions', 2), ('clicks', 4)) AS ad_sources (name, source)
    ON users.sources & ad_sources.source > 0
GROUP BY ad_sources.name
