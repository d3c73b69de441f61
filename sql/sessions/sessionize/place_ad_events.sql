-- One row a recent impression or click that is stored under its visit's day, with its session if it has one.
-- `near_id` is the id of its search, where that was found by time.
--
-- It belongs to the search that it names, if that is within $gap minutes, and otherwise to the user's latest
-- search up to $gap minutes before it. It is stored with that search. An event with no search is
-- stored under the day on which $gap minutes have passed since it, as no search can be its own after that.
WITH by_id AS MATERIALIZED (
    SELECT
        events.number,
        events.visit,
        events.day,
        events.ts,
        claims.session_id,
        claims.is_stored,
        claims.open_on
    FROM recent_ad_events AS events
    LEFT JOIN claims
        ON
            hash(events.visit, events.search_id) = claims.visit_and_id
            AND epoch_us(events.ts) BETWEEN claims.from_moment AND claims.to_moment
    WHERE events.ts >= events.day - to_minutes(24 * 60 + 2 * $gap)
),

unclaimed AS (
    SELECT
        * EXCLUDE (session_id, is_stored, open_on),
        (ts + to_minutes($gap))::DATE - day AS due
    FROM by_id
    WHERE session_id IS NULL
),

moments AS (
    SELECT
        placed.visit,
        placed.ts,
        coalesce(max(search_ids.search_id) FILTER (NOT placed.is_keystroke), max(search_ids.search_id))
            AS search_id,
        min(placed.session_id) AS session_id,
        min(placed.is_stored) AS is_stored,
        min(placed.open_on) AS open_on
    FROM placed
    INNER JOIN search_ids ON placed.number = search_ids.number
    WHERE placed.visit IN (SELECT unclaimed.visit FROM unclaimed)
    GROUP BY placed.visit, placed.ts
),

by_time AS (
    SELECT
        unclaimed.number,
        unclaimed.visit,
        unclaimed.ts,
        coalesce(unclaimed.ts - moments.ts <= to_minutes($gap), FALSE) AS is_near,
        CASE WHEN is_near THEN moments.search_id END AS near_id,
        CASE WHEN is_near THEN moments.session_id END AS session_id,
        CASE WHEN is_near THEN moments.is_stored ELSE unclaimed.due >= 0 END AS is_stored,
        CASE WHEN is_near THEN moments.open_on WHEN unclaimed.due = 1 THEN unclaimed.day END AS open_on
    FROM unclaimed
    ASOF LEFT JOIN moments ON unclaimed.visit = moments.visit AND unclaimed.ts >= moments.ts
)

SELECT
    number,
    visit,
    ts,
    session_id,
    open_on,
    NULL AS near_id
FROM by_id
WHERE is_stored
UNION ALL
SELECT
    number,
    visit,
    ts,
    session_id,
    open_on,
    near_id
FROM by_time
WHERE is_stored
ORDER BY visit, ts
