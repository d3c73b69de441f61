-- One row a person with an id or an e-mail hash that is suppressed, or is among those `leaving`.
WITH own AS (
    SELECT
        id,
        person
    FROM people
    WHERE NOT is_crowd
    UNION ALL
    SELECT
        email AS id,
        person
    FROM emails
    WHERE NOT is_crowd
)

SELECT DISTINCT person
FROM own
WHERE is_mask(id) OR is_suppressed(id) OR id IN (SELECT leaving.id FROM leaving)
