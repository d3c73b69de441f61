-- One row an e-mail hash and an id that it came with. An address that over $most_people have is no one's.
-- On a shared device's link the address is the account's, unless the account is a crowd's.
WITH held AS (
    SELECT DISTINCT
        delivered.email,
        if(account.is_crowd, device.id, account.id) AS id,
        if(account.is_crowd, device.person, account.person) AS person
    FROM delivered
    INNER JOIN people AS device ON delivered.user_id = device.id
    INNER JOIN people AS account ON delivered.person_id = account.id
    WHERE delivered.email IS NOT NULL AND NOT (device.is_crowd AND account.is_crowd)
)

SELECT
    email,
    id,
    person,
    count(DISTINCT person) OVER (PARTITION BY email) > $most_people AS is_crowd
FROM held
