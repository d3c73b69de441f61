-- One row an id of a person who is not forgotten, with their key: the first of their devices to be linked, or
-- of equals the smallest. A person id counts as a device if it is `logged` as some row's user.
-- `email` is one of the hashes that came with the id. A guest's counts as their device's.
WITH guests AS (
    SELECT
        delivered.user_id AS device,
        people.id
    FROM delivered
    INNER JOIN people ON delivered.person_id = people.id
    WHERE people.is_guest
),

addresses AS (
    SELECT
        coalesce(guests.device, emails.id) AS id,
        min(emails.email) AS email
    FROM emails
    LEFT JOIN guests ON emails.id = guests.id
    WHERE NOT emails.is_crowd
    GROUP BY coalesce(guests.device, emails.id)
),

kept AS (
    SELECT people.*
    FROM people
    ANTI JOIN forgotten ON people.person = forgotten.person
    WHERE NOT people.is_crowd AND NOT people.is_guest
),

names AS (
    SELECT
        person,
        arg_min(id, (NOT is_device, linked_at, id)) AS key,
        min(id) FILTER (is_person) AS person_id
    FROM kept
    GROUP BY person
)

SELECT
    kept.id AS user_id,
    names.key,
    names.person_id,
    addresses.email,
    kept.is_device OR kept.id IN (SELECT logged.user_id FROM logged) AS is_device,
    (md5_number_lower(kept.id) % 1024)::SMALLINT AS bucket,
    (md5_number_lower(names.key) % 1024)::SMALLINT AS key_bucket
FROM kept
INNER JOIN names ON kept.person = names.person
LEFT JOIN addresses ON kept.id = addresses.id
ORDER BY kept.id
