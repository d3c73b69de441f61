-- One row a domain's category, from the latest file that has the domain.
SELECT DISTINCT
    domain,
    category
FROM editions
QUALIFY edition = max(edition) OVER (PARTITION BY domain)
ORDER BY domain, category
