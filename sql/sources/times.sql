-- One row a row of `written_times`, in order: its time in UTC, or the reason why it has none.
WITH tidied AS (
    SELECT CASE WHEN strlen(text) = length(text) THEN stripped(text) ELSE trim(narrow(text)) END AS written
    FROM written_times
),

typed AS (
    SELECT
        written,
        to_utc(written) AS ts
    FROM tidied
)

SELECT
    written,
    ts,
    CASE
        WHEN ts IS NOT NULL THEN NULL
        WHEN coalesce(regexp_full_match(written, '\s*'), TRUE) THEN 'no time'
        WHEN regexp_matches(written, '^\d\d?[-/.]\d\d?[-/.]\d\d') THEN 'day and month not stated'
        ELSE 'time not understood'
    END AS reason
FROM typed
