-- One row per ad of the `ads` source, with the first of its domain's categories.
SELECT
    ads.ad_id,
    ads.keywords,
    ads.domain,
    min(categories.category) AS category
FROM ads
LEFT JOIN categories ON ads.domain = categories.domain
GROUP BY ALL
ORDER BY ads.ad_id
