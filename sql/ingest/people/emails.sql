-- One row an e-mail hash and an id that it came with. An address that over $most_people have is no one's.
-- A guest is someone new on each device, so up to $most_devices of those may have it.
-- On a shared device's link the address is the account's, unless the account is a crowd's.
WITH held AS (
    SELECT DISTINCT
        delivered.email,
        if(account.is_crowd, device.id, account.id) AS id,
        if(account.is_crowd, device.person, account.person) AS person,
        account.is_guest
    FROM delivered
    INNER JOIN people AS device ON delivered.user_id = device.id
    INNER JOIN people AS account ON delivered.person_id = account.id
    WHERE delivered.email IS NOT NULL AND NOT (device.is_crowd AND account.is_crowd)
)

SELECT
    email,
    id,
    person,
    count(DISTINCT if(is_guest, NULL, person)) OVER holders > $most_people
    OR count(DISTINCT person) OVER holders > $most_devices AS is_crowd
FROM held
WINDOW holders AS (PARTITION BY email)
