-- One row per name of a site that advertised in the training sample, as a hash: "acme" for www.acme.co.uk.
SELECT DISTINCT md5_number_lower(regexp_extract(lower(domain), '^(?:www\.)?([^.]+)', 1)) AS key
FROM ads
WHERE domain IS NOT NULL AND ad_id IN (SELECT unnest(known_ads) FROM training)
ORDER BY key
