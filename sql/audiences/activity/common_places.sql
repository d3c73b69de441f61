-- One row is one of the $most places that the most users searched from. Each has at least $people.
SELECT topic
FROM places
GROUP BY topic
HAVING count(DISTINCT user_number) >= $people
ORDER BY count(DISTINCT user_number) DESC, topic ASC
LIMIT $most
