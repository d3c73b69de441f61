-- One row a person whom earlier erasures have `reached`, or with an id or an e-mail hash among those
-- `leaving`.
SELECT person
FROM people
WHERE
    id IN (SELECT reached.id FROM reached)
    OR (NOT is_crowd AND id IN (SELECT leaving.id FROM leaving))
UNION
SELECT person
FROM emails
WHERE NOT is_crowd AND email IN (SELECT leaving.id FROM leaving)
