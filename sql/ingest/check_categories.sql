-- One row a domain's category read from a file, with the reason if it is refused.
-- Reads `fields`, in which every field is text.
WITH typed AS (
    SELECT
        line,
        as_domain(domain) AS domain,
        nullif(trim(category, '/ '), '') AS category
    FROM fields
)

SELECT
    *,
    CASE WHEN domain IS NULL THEN 'no domain' WHEN category IS NULL THEN 'no category' END AS reason
FROM typed
