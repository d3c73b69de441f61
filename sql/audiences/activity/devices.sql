-- One row is an id of an active person, with that person's key and number.
-- `device` is the id as 64 bits, which are quicker to look up than text. The rows are sorted by it.
WITH ids AS (
    SELECT
        user_id AS key,
        user_id
    FROM numbered_users
    UNION ALL
    SELECT
        key,
        user_id
    FROM links
    WHERE user_id <> key
)

SELECT
    numbered_users.user_id,
    numbered_users.user_number,
    md5_number_lower(ids.user_id) AS device
FROM ids
INNER JOIN numbered_users ON ids.key = numbered_users.user_id
WHERE numbered_users.active
ORDER BY device
