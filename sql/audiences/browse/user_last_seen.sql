-- The one row is the day of a user's latest search or event. There is none if they have no profile.
SELECT last_seen
FROM users
WHERE user_id = $user_id
