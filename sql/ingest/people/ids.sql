-- One row an id in the `delivered` links, numbered from 0. An id may be both a device's and a person's. A
-- crowd's id stands for no one person: a kiosk with over $most_people, or an account with over $most_devices.
-- So does the person 0, if no one else has as many devices: many loggers write 0 for a visitor who is signed
-- out. An id that starts with $stand_in is only there to be counted among a crowd. One that starts with
-- $guest stands for someone who gave an address on a device, and has no person id.
WITH pairs AS (
    SELECT
        user_id,
        person_id,
        min(linked_at) AS linked_at
    FROM delivered
    GROUP BY user_id, person_id
),

ends AS (
    SELECT
        user_id AS id,
        linked_at,
        (user_id <> person_id)::INTEGER AS people,
        NULL::INTEGER AS devices
    FROM pairs
    UNION ALL
    SELECT
        person_id AS id,
        NULL AS linked_at,
        0 AS people,
        1 AS devices
    FROM pairs
),

counted AS (
    SELECT
        id,
        min(linked_at) AS linked_at,
        sum(people)::INTEGER AS people,
        count(devices)::INTEGER AS devices,
        trim(id, '0') = '' AS is_zero,
        prefix(id, $stand_in) AS is_stand_in
    FROM ends
    GROUP BY id
),

usual AS (
    SELECT coalesce(max(devices), 1) AS devices
    FROM counted
    WHERE NOT is_zero AND devices <= $most_devices
)

SELECT
    (row_number() OVER () - 1)::INTEGER AS number,
    counted.id,
    counted.linked_at,
    counted.linked_at IS NOT NULL AS is_device,
    counted.devices > 0 AS is_person,
    counted.people + (counted.devices > 0)::INTEGER > 1 AS is_shared,
    counted.is_stand_in,
    prefix(counted.id, $guest) AS is_guest,
    counted.is_stand_in
    OR counted.people > $most_people
    OR counted.devices > if(counted.is_zero, usual.devices, $most_devices) AS is_crowd
FROM counted
CROSS JOIN usual
