-- One row an ad read from a file, with the reason if it is refused.
-- Reads `fields`, in which every field is text.
WITH typed AS (
    SELECT
        line,
        as_id(ad_id) AS ad_id,
        nullif(trim(coalesce(array_to_string(try(from_json(keywords, '["VARCHAR"]')), ', '), keywords)), '')
            AS keywords,
        as_domain(domain) AS domain,
        as_id(campaign) AS campaign
    FROM fields
)

SELECT
    *,
    CASE
        WHEN ad_id IS NULL THEN 'no ad id'
        WHEN keywords IS NULL THEN 'no keywords'
        WHEN strlen(ad_id) > getvariable('max_id_bytes') THEN 'id too long'
        WHEN is_rounded(ad_id) THEN 'id rounded by a spreadsheet'
    END AS reason
FROM typed
