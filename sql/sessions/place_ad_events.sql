-- One row an impression or click stored under $day, with its search and session if it has one.
--
-- It belongs to the search that it names, if that is within $gap minutes, and otherwise to the user's latest
-- search up to $gap minutes before it. It is stored with that search. Beside no search, it is stored under
-- the day on which no search can claim it any more.
WITH recent AS (
    SELECT
        ad_events.*,
        users.user_hash,
        users.bucket
    FROM ad_events
    INNER JOIN users ON ad_events.user_id = users.user_id AND ad_events.ts >= users.since
    WHERE ad_events.ts >= $day - to_minutes(24 * 60 + 2 * $gap)
),

by_id AS MATERIALIZED (
    SELECT
        recent.*,
        claims.session_id,
        claims.is_stored,
        claims.open_on
    FROM recent
    LEFT JOIN claims
        ON
            recent.user_hash = claims.user_hash
            AND recent.search_id = claims.given_id
            AND recent.ts BETWEEN claims.from_ts AND claims.to_ts
),

unclaimed AS (
    SELECT
        * EXCLUDE (session_id, is_stored, open_on),
        (ts + to_minutes($gap))::DATE - $day AS due
    FROM by_id
    WHERE session_id IS NULL
),

moments AS (
    SELECT
        user_hash,
        ts,
        max(search_id) AS search_id,
        min(session_id) AS session_id,
        min(is_stored) AS is_stored,
        min(open_on) AS open_on
    FROM placed
    WHERE user_hash IN (SELECT unclaimed.user_hash FROM unclaimed)
    GROUP BY user_hash, ts
),

by_time AS (
    SELECT
        unclaimed.* EXCLUDE (search_id, due),
        coalesce(unclaimed.ts - moments.ts <= to_minutes($gap), FALSE) AS is_near,
        CASE WHEN is_near THEN moments.search_id ELSE unclaimed.search_id END AS search_id,
        CASE WHEN is_near THEN moments.session_id END AS session_id,
        CASE WHEN is_near THEN moments.is_stored ELSE unclaimed.due >= 0 END AS is_stored,
        CASE WHEN is_near THEN moments.open_on WHEN unclaimed.due = 1 THEN $day END AS open_on
    FROM unclaimed
    ASOF LEFT JOIN moments ON unclaimed.user_hash = moments.user_hash AND unclaimed.ts >= moments.ts
)

SELECT * EXCLUDE (user_hash, is_stored) FROM by_id  -- noqa: AM04
WHERE is_stored
UNION ALL BY NAME
SELECT * EXCLUDE (user_hash, is_stored, is_near) FROM by_time
WHERE is_stored
ORDER BY bucket
