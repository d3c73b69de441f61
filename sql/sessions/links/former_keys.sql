-- One row a key that is not `leaving`, under which some stored `links` put an id that is.
SELECT DISTINCT key
FROM links
WHERE user_id IN (SELECT leaving.id FROM leaving) AND key NOT IN (SELECT leaving.id FROM leaving)
