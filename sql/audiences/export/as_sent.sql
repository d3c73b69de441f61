-- One row is an id of the type $ids, of someone whose `devices` are members. An e-mail hash is in `email`,
-- beside the id that it came with. An address that two people share is left out: the other may be a control,
-- or no member.
WITH people AS (
    SELECT links.*
    FROM links
    SEMI JOIN devices ON links.key = devices.key
),

addresses AS (
    SELECT
        min(user_id) AS user_id,
        min(key) AS key,
        email
    FROM links
    WHERE $ids = 'email' AND email IS NOT NULL
    GROUP BY email
    HAVING min(key) = max(key)
)

SELECT
    user_id,
    NULL::VARCHAR AS email
FROM devices
WHERE $ids = 'user_id'
UNION ALL
SELECT DISTINCT
    person_id AS user_id,
    NULL AS email
FROM people
WHERE $ids = 'person_id' AND person_id IS NOT NULL AND NOT is_suppressed(person_id)
UNION ALL
SELECT
    addresses.user_id,
    addresses.email
FROM addresses
SEMI JOIN devices ON addresses.key = devices.key
WHERE NOT (is_suppressed(addresses.user_id) OR is_suppressed(addresses.email))
