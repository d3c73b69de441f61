-- The one row is the id of the user who has this number in the rankings.
SELECT user_id
FROM published_users
WHERE user_number = $user_number
