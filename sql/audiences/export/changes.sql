-- One row is one id that is in the segment now, or has been: by our record, or as the destination lists it.
-- A segment under $min_size people holds no one. $resend makes every member an addition again, and $repeat
-- makes every former member a removal again.
WITH sendable AS (
    SELECT
        members.user_id,
        members.email,
        coalesce(members.email, members.user_id) AS id
    FROM members
    LEFT JOIN links ON members.user_id = links.user_id
    QUALIFY count(DISTINCT coalesce(links.key, members.user_id)) OVER () >= $min_size
),

known AS (
    SELECT
        coalesce(recorded.user_id, listed.user_id) AS user_id,
        if(recorded.user_id IS NULL, listed.email, recorded.email) AS email,
        coalesce(recorded.email, recorded.user_id, listed.user_id) AS id,
        listed.user_id IS NOT NULL OR recorded.change IN ('add', 'keep') AS targeted
    FROM recorded
    FULL JOIN listed ON coalesce(recorded.email, recorded.user_id) = listed.user_id
)

SELECT
    coalesce(sendable.user_id, known.user_id) AS user_id,
    if(sendable.id IS NULL, known.email, sendable.email) AS email,
    CASE
        WHEN sendable.id IS NULL AND (known.targeted OR $repeat) THEN 'remove'
        WHEN sendable.id IS NULL THEN 'former'
        WHEN known.targeted AND NOT $resend THEN 'keep'
        ELSE 'add'
    END AS change
FROM sendable
FULL JOIN known ON sendable.id = known.id
ORDER BY coalesce(sendable.id, known.id)
