-- One row a key that one of the `given` ids stands for. `spellings` has the ways in which each may be stored.
-- An id with no link is its own key. Only an address can stand for several people.
WITH found AS (
    SELECT
        spellings.given,
        links.key
    FROM spellings
    INNER JOIN links ON spellings.id = links.user_id
    UNION
    SELECT
        spellings.given,
        links.key
    FROM spellings
    INNER JOIN links ON spellings.id = links.email
)

SELECT DISTINCT
    coalesce(
        found.key, if($hash_emails, as_hashed_id(spellings.given), NULL), spellings.given
    ) AS key
FROM spellings
LEFT JOIN found ON spellings.given = found.given
ORDER BY ALL
