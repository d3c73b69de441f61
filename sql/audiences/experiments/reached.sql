-- One row is a person, and another segment that was exported with them in it while this one held them back.
SELECT
    user_id,
    through
FROM reached
UNION
SELECT
    published_users.user_id,
    targeted_elsewhere.through
FROM targeted_elsewhere
INNER JOIN published_users ON targeted_elsewhere.user_number = published_users.user_number
SEMI JOIN entered ON published_users.user_id = entered.user_id
ORDER BY user_id, through
