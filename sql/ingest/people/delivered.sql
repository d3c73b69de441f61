-- One row a distinct link among the files' `editions` that was known by the day $until, with its first time.
-- A link with no time has always been known.
SELECT
    user_id,
    person_id,
    email,
    min(coalesce(linked_at, TIMESTAMP '1970-01-01')) AS linked_at
FROM editions
WHERE linked_at IS NULL OR linked_at::DATE <= $until
GROUP BY user_id, person_id, email
