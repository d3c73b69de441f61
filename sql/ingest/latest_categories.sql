-- One row a domain's category, from the latest file that has the domain.
SELECT DISTINCT
    domain,
    category
FROM editions
QUALIFY file_index = max(file_index) OVER (PARTITION BY domain)
ORDER BY domain, category
