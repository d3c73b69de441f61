-- One row a search, impression or click read from a file: typed, and with the reason if it is refused.
-- `part` is its UTC day, or NULL if it is refused. Reads `fields`, in which every field is text.
-- `unread` names an optional number that the row is kept without.
WITH tidied AS (
    SELECT
        * EXCLUDE (ts, page, position),
        page AS written_page,
        position AS written_position,
        CASE WHEN strlen(ts) = length(ts) THEN stripped(ts) ELSE trim(narrow(ts)) END AS written_ts
    FROM fields
),

typed AS (
    SELECT
        line,
        consent,
        query,
        written_ts,
        written_page,
        written_position,
        as_id(user_id) AS user_id,
        as_id(search_id) AS search_id,
        as_id(ad_id) AS ad_id,
        as_id(location) AS location,
        to_utc(written_ts) AS ts,
        as_number(written_page) AS page,
        as_number(written_position) AS position,
        as_flag(clicked) AS clicked
    FROM tidied
),

judged AS (
    SELECT
        * EXCLUDE (consent),
        CASE
            WHEN consent IS NOT NULL AND NOT coalesce(as_flag(consent), FALSE) THEN 'suppressed'
            WHEN is_suppressed(user_id) THEN 'suppressed'
            WHEN user_id IS NULL THEN 'no user id'
            WHEN ts IS NULL AND is_blank(written_ts) THEN 'no time'
            WHEN ts IS NULL AND regexp_matches(written_ts, '^\d\d?[-/.]\d\d?[-/.]\d\d')
                THEN 'day and month not stated'
            WHEN ts IS NULL THEN 'time not understood'
            WHEN ts < TIMESTAMP '1990-01-01' THEN 'time before 1990'
            WHEN ts > $latest THEN 'time in the future'
            WHEN $source = 'searches' AND is_blank(query) THEN 'empty query'
            WHEN $source <> 'searches' AND ad_id IS NULL THEN 'no ad id'
            WHEN clicked IS NULL THEN 'clicked is neither true nor false'
            WHEN length(query) > $max_query THEN 'query too long'
            WHEN greatest(strlen(user_id), strlen(search_id), strlen(ad_id)) > $max_id THEN 'id too long'
            WHEN is_rounded(user_id) OR is_rounded(ad_id) OR is_rounded(search_id)
                THEN 'id rounded by a spreadsheet'
        END AS reason
    FROM typed
)

SELECT
    *,
    CASE
        WHEN page IS NULL AND NOT is_blank(written_page) THEN 'page'
        WHEN position IS NULL AND NOT is_blank(written_position) THEN 'position'
    END AS unread,
    CASE WHEN reason IS NULL THEN ts::DATE END AS part
FROM judged
