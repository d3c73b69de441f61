-- One row per distinct keywords text among the ads that were clicked in `chosen`.
SELECT DISTINCT keywords
FROM ads
WHERE ad_id IN (SELECT unnest(known_clicks) FROM chosen)
