-- One row a text in `written_times`, in the same order: its time in UTC, or the reason why it has none.
-- $day is the file's date, if its path gives one, and completes a time of day.
WITH tidied AS (
    SELECT CASE WHEN strlen(text) = length(text) THEN stripped(text) ELSE trim(narrow(text)) END AS written
    FROM written_times
),

dated AS (
    SELECT
        written,
        regexp_full_match(written, '(?i)\d\d?:\d\d(:\d\d(\.\d+)?)? ?([AP]M|Z|[-+][\d:]+)?') AS is_time_of_day,
        CASE WHEN is_time_of_day THEN $day::VARCHAR || ' ' || written ELSE written END AS whole
    FROM tidied
),

typed AS (
    SELECT
        written,
        is_time_of_day AND $day IS NULL AS lacks_date,
        to_utc(whole) AS ts
    FROM dated
)

SELECT
    written,
    ts,
    CASE
        WHEN ts IS NOT NULL THEN NULL
        WHEN coalesce(regexp_full_match(written, '\s*'), TRUE) THEN 'no time'
        WHEN lacks_date THEN 'time of day with no date'
        WHEN regexp_matches(written, '^\d\d?[-/.]\d\d?[-/.]\d\d') THEN 'day and month not stated'
        ELSE 'time not understood'
    END AS reason
FROM typed
