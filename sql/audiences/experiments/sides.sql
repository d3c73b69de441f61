-- One row is a person's side in one of a segment's `phases`, and their days in it since they entered.
-- People who have been linked since they entered are one person, with the earliest of their entries.
-- The side is drawn from the key that the person entered under.
WITH people AS (
    SELECT
        entries.segment_id,
        coalesce(links.key, entries.user_id) AS user_id,
        entries.entered,
        entries.exported_at,
        entries.user_id AS entered_as
    FROM entries
    LEFT JOIN links ON entries.user_id = links.user_id
    QUALIFY
        row_number() OVER (
            PARTITION BY entries.segment_id, coalesce(links.key, entries.user_id)
            ORDER BY entries.entered, entries.user_id <> links.key, entries.user_id
        ) = 1
)

SELECT
    people.segment_id,
    people.user_id,
    phases.phase,
    is_held_back(people.segment_id, people.entered_as, phases.share) AS is_control,
    greatest(people.entered, phases.first_day) AS first_day,
    phases.last_day,
    greatest(people.exported_at, phases.exported_at) AS exported_at
FROM people
INNER JOIN phases ON people.segment_id = phases.segment_id
WHERE phases.last_day IS NULL OR people.entered <= phases.last_day
