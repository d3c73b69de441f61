-- One row is one user who is in the segment now or was at the last delivery.
-- A segment under $min_size holds no one, and $resend makes every member an addition again.
WITH sendable AS (
    SELECT user_id
    FROM members
    QUALIFY count(*) OVER () >= $min_size
)

SELECT
    coalesce(sendable.user_id, sent.user_id) AS user_id,
    CASE
        WHEN sendable.user_id IS NULL THEN 'remove'
        WHEN sent.user_id IS NULL OR $resend THEN 'add'
        ELSE 'keep'
    END AS change
FROM sendable
FULL JOIN sent ON sendable.user_id = sent.user_id
ORDER BY coalesce(sendable.user_id, sent.user_id)
