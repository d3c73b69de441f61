-- The one row is a user's number in the rankings. There is none if they are not active.
SELECT user_number
FROM published_users
WHERE user_id = $user_id
