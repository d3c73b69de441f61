-- One row an id or e-mail hash of the `forgotten` that is still stored. An address that someone else has stays.
WITH own AS (
    SELECT id
    FROM people
    SEMI JOIN forgotten ON people.person = forgotten.person
    UNION
    SELECT emails.email AS id
    FROM emails
    LEFT JOIN forgotten ON emails.person = forgotten.person
    GROUP BY emails.email
    HAVING bool_and(forgotten.person IS NOT NULL)
)

SELECT id
FROM own
WHERE NOT is_mask(id)
ORDER BY id
