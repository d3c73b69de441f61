-- One row is one of the $most places that the most active users searched from. Each has at least $people.
SELECT places.topic
FROM places
INNER JOIN devices ON places.device = devices.device
GROUP BY places.topic
HAVING count(DISTINCT devices.user_number) >= $people
ORDER BY count(DISTINCT devices.user_number) DESC, places.topic ASC
LIMIT $most
