-- One row is a published user whose id is among those `given`.
SELECT published_users.user_number
FROM published_users
SEMI JOIN given ON published_users.user_id = given.user_id
ORDER BY published_users.user_number
