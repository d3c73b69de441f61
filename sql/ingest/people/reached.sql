-- One row an id that earlier erasures reach: it is suppressed or has a suppressed address, or links lead to
-- it from one that is. No one sees a dry run of this, so it never passes from one person id to another
-- through a device. An account leads to all its devices, but a device leads on only to its first and only
-- owner.
WITH RECURSIVE suppressed AS MATERIALIZED (
    SELECT
        id,
        person
    FROM people
    WHERE NOT is_crowd AND (is_mask(id) OR is_suppressed(id))
    UNION
    SELECT
        id,
        person
    FROM emails
    WHERE NOT is_crowd AND (is_mask(email) OR is_suppressed(email))
),

pairs AS (
    SELECT
        device.id AS device,
        account.id AS account,
        account.is_guest,
        coalesce(min(delivered.email), account.id) AS address
    FROM delivered
    INNER JOIN people AS device ON delivered.user_id = device.id
    INNER JOIN people AS account ON delivered.person_id = account.id AND device.person = account.person
    WHERE device.id <> account.id AND device.person IN (SELECT own.person FROM suppressed AS own)
    GROUP BY device.id, account.id, account.is_guest
),

steps AS MATERIALIZED (
    SELECT
        account AS origin,
        device AS id
    FROM pairs
    UNION ALL
    SELECT
        device AS origin,
        unnest(list(account)) AS id
    FROM pairs
    WHERE NOT is_claimed(device)
    GROUP BY device
    -- A guest who has the account's own address is no second owner.
    HAVING count(*) FILTER (NOT is_guest) <= 1 AND count(DISTINCT address) = 1
),

reached AS (
    SELECT id FROM suppressed
    UNION
    SELECT steps.id
    FROM reached
    INNER JOIN steps ON reached.id = steps.origin
)

SELECT id FROM reached
