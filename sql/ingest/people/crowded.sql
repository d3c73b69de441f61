-- One row an id or e-mail hash that a crowd has, among those `leaving`.
SELECT id FROM people
WHERE is_crowd AND id IN (SELECT leaving.id FROM leaving)
UNION
SELECT email AS id FROM emails
WHERE is_crowd AND email IN (SELECT leaving.id FROM leaving)
