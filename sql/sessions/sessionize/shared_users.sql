-- One row an ad source with users on the day: how many it has, and how many of them also searched.
SELECT
    'impressions' AS name,
    count(*) AS users,
    count(*) FILTER (searched) AS searchers
FROM users
WHERE saw_ads
HAVING count(*) > 0
UNION ALL
SELECT
    'clicks' AS name,
    count(*) AS users,
    count(*) FILTER (searched) AS searchers
FROM users
WHERE clicked_ads
HAVING count(*) > 0
