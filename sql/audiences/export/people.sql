-- The one row counts the people whose ids are the `members`.
SELECT count(DISTINCT coalesce(links.key, members.user_id)) AS people
FROM members
LEFT JOIN links ON members.user_id = links.user_id
