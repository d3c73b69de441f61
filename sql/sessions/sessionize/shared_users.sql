-- One row a day and an ad source with users on it: how many it has, and how many of them also searched.
SELECT
    day,
    'impressions' AS name,
    count(*) AS users,
    count(*) FILTER (searched) AS searchers
FROM users
WHERE saw_ads
GROUP BY day
UNION ALL
SELECT
    day,
    'clicks' AS name,
    count(*) AS users,
    count(*) FILTER (searched) AS searchers
FROM users
WHERE clicked_ads
GROUP BY day
