-- One row an id that retention keeps: it is `logged`, or another id of the same person is, or it is a
-- crowd's.
SELECT user_id AS id FROM logged
UNION
SELECT id
FROM people
WHERE
    is_crowd OR person IN (
        SELECT own.person FROM people AS own
        SEMI JOIN logged ON own.id = logged.user_id
    )
