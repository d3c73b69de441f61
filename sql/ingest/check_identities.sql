-- One row a link read from a file, with the reason if it is refused. Reads `fields`, in which `linked_at` is
-- the time read from `written_ts`, or `unclear` says why there is none. A link without a time has $day, if
-- that is known. `unread` names an optional field that the link is kept without. A forgotten id is kept as
-- its mask, so that the ids which are linked to it can be forgotten too. An address with no person id is a
-- guest's. They get an id that starts with $guest, for that device alone.
WITH typed AS (
    SELECT
        line,
        consent,
        written_ts,
        unclear,
        as_id(email) IS NOT NULL AS has_email,
        if($hash_emails, as_hashed_id(user_id), as_id(user_id)) AS user_id,
        as_hashed_id(person_id) AS person_id,
        coalesce(as_email(email), if(is_email(person_id), as_email(person_id), NULL)) AS email,
        coalesce(linked_at, $day::DATE) AS linked_at
    FROM fields
),

named AS (
    SELECT
        * EXCLUDE (person_id),  -- noqa: AM04
        coalesce(person_id, $guest || sha256(user_id || email)) AS person_id
    FROM typed
)

SELECT
    line,
    masked(user_id) AS user_id,
    masked(person_id) AS person_id,
    masked(email) AS email,
    linked_at,
    written_ts,
    CASE
        WHEN has_email AND named.email IS NULL THEN 'email'
        WHEN unclear IS NOT NULL AND as_id(written_ts) IS NOT NULL THEN 'linked_at'
    END AS unread,
    CASE
        WHEN is_withheld(consent) THEN 'suppressed'
        WHEN named.person_id IS NULL THEN 'no person id'
        WHEN named.user_id IS NULL THEN 'no user id'
        WHEN unclear = $ambiguous THEN unclear
        WHEN greatest(strlen(named.user_id), strlen(named.person_id)) > $max_id_bytes THEN 'id too long'
        WHEN is_rounded(named.user_id) OR is_rounded(named.person_id) THEN 'id rounded by a spreadsheet'
    END AS reason
FROM named
