-- One row a link that joins two ids, by their numbers. `is_shared`: the device leads to another person too.
SELECT
    device.number AS device,
    account.number AS account,
    device.is_shared
FROM delivered
INNER JOIN ids AS device ON delivered.user_id = device.id
INNER JOIN ids AS account ON delivered.person_id = account.id
WHERE NOT device.is_crowd AND NOT account.is_crowd
