-- One row a device that is forgotten or `leaving`, and whose owners the links name.
SELECT id
FROM people
WHERE
    (person IN (SELECT forgotten.person FROM forgotten) OR id IN (SELECT leaving.id FROM leaving))
    AND id IN (
        SELECT delivered.user_id
        FROM delivered
        INNER JOIN ids ON delivered.person_id = ids.id
        WHERE delivered.user_id <> ids.id AND (ids.is_stand_in OR NOT ids.is_crowd)
    )
