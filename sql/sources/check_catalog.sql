-- One row an ad or a domain's category read from a file, with the reason if it is refused.
-- Reads `fields`, in which every field is text.
WITH typed AS (
    SELECT
        line,
        as_id(ad_id) AS ad_id,
        nullif(trim(coalesce(array_to_string(try(from_json(keywords, '["VARCHAR"]')), ', '), keywords)), '')
            AS keywords,
        as_domain(domain) AS domain,
        as_id(campaign) AS campaign,
        nullif(trim(category, '/ '), '') AS category
    FROM fields
)

SELECT
    *,
    CASE
        WHEN $source = 'ads' AND ad_id IS NULL THEN 'no ad id'
        WHEN $source = 'ads' AND keywords IS NULL THEN 'no keywords'
        WHEN $source = 'categories' AND domain IS NULL THEN 'no domain'
        WHEN $source = 'categories' AND category IS NULL THEN 'no category'
        WHEN strlen(ad_id) > $max_id THEN 'id too long'
        WHEN is_rounded(ad_id) THEN 'id rounded by a spreadsheet'
    END AS reason
FROM typed
