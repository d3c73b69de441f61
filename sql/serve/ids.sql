-- One row is one id of a published person who is not forgotten, as a hash: a device's, or their account's.
WITH ids AS (
    SELECT
        coalesce(links.user_id, published_users.user_id) AS user_id,
        published_users.user_number
    FROM published_users
    LEFT JOIN links ON published_users.user_id = links.key
    WHERE NOT is_suppressed(published_users.user_id) AND NOT is_suppressed(links.user_id)
)

SELECT
    md5_number_lower(user_id) AS digest,
    user_number
FROM ids
ORDER BY digest
