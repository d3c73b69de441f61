-- One row an ad, from the latest file that has it. An ad on several rows gets all their keywords.
WITH latest AS (
    SELECT * FROM editions
    QUALIFY file_index = max(file_index) OVER (PARTITION BY ad_id)
)

SELECT
    ad_id,
    string_agg(DISTINCT keywords, ', ' ORDER BY keywords) AS keywords,
    min(domain) AS domain,
    min(campaign) AS campaign
FROM latest
GROUP BY ad_id
ORDER BY ad_id
