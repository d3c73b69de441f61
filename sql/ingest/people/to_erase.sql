-- One row an id or e-mail hash of the `forgotten` that is still stored. An address that someone else has
-- stays, and so does one that was given on a forgotten device under a crowd's account: it may be the next
-- user's.
WITH own AS (
    SELECT id
    FROM people
    SEMI JOIN forgotten ON people.person = forgotten.person
    UNION
    SELECT emails.email AS id
    FROM emails
    INNER JOIN people ON emails.id = people.id
    LEFT JOIN forgotten ON emails.person = forgotten.person
    GROUP BY emails.email
    HAVING bool_and(forgotten.person IS NOT NULL AND (people.is_person OR NOT is_mask(people.id)))
)

SELECT id
FROM own
WHERE NOT is_mask(id)
ORDER BY id
