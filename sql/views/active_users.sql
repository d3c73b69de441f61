-- One row is a device of an active person. All of one person's devices have the same `person`.
SELECT
    coalesce(links.user_id, users.user_id) AS user_id,
    users.user_id AS person
FROM published.users
LEFT JOIN published.links ON users.user_id = links.key AND links.is_device
WHERE users.active
