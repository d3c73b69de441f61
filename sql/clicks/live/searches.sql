-- One row per search of one user: those stored for $days from before a live session, then the session's own,
-- which are in `given`.
SELECT
    0 AS bucket,
    user_id,
    session_id,
    search_id,
    ts,
    query,
    location,
    page
FROM people_searches
WHERE user_id = $user_id AND ts < (SELECT min(given.ts) FROM given) AND list_contains($days::DATE[], ts::DATE)
UNION ALL
SELECT
    0 AS bucket,
    $user_id AS user_id,
    NULL AS session_id,
    format('live-{:09d}', step) AS search_id,
    ts,
    trim(query) AS query,
    location,
    page
FROM given
