-- One row that says how two versions of a file, `earlier` and `later`, overlap.
-- A row is shared if both have its user and time, and it is not before $start.
WITH shared AS (
    SELECT earlier.ts
    FROM earlier
    SEMI JOIN later ON earlier.user_id = later.user_id AND earlier.ts = later.ts
    WHERE earlier.ts >= $start::TIMESTAMP
),

meeting AS (
    SELECT
        min(ts) AS first_shared,
        count(*) AS shared
    FROM shared
),

earlier_counts AS (
    SELECT
        count(*) AS earlier_rows,
        min(earlier.ts) AS earlier_first,
        max(earlier.ts) AS earlier_last,
        count(*) FILTER (earlier.ts >= meeting.first_shared) AS earlier_from_shared,
        count(*) FILTER (
            earlier.ts >= $start::TIMESTAMP AND earlier.ts < coalesce(meeting.first_shared, 'infinity')
        ) AS earlier_before_shared
    FROM earlier
    CROSS JOIN meeting
),

later_counts AS (
    SELECT
        count(*) AS later_rows,
        count(*) FILTER (later.ts <= earlier_counts.earlier_last) AS later_inside,
        count(*) FILTER (later.ts >= $start::TIMESTAMP AND later.ts < meeting.first_shared)
            AS later_before_shared
    FROM later
    CROSS JOIN meeting
    CROSS JOIN earlier_counts
)

SELECT
    earlier_counts.earlier_rows,
    earlier_counts.earlier_first,
    later_counts.later_rows,
    later_counts.later_inside,
    meeting.first_shared,
    earlier_counts.earlier_from_shared,
    meeting.shared,
    earlier_counts.earlier_before_shared,
    later_counts.later_before_shared
FROM meeting
CROSS JOIN earlier_counts
CROSS JOIN later_counts
