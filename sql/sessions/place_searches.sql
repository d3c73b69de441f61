-- One row a search from shortly before yesterday to the end of $day, with its session.
--
-- A session closes $gap minutes after its last search, and is stored under that day. `due` is the day on
-- which a search would close its session, counted from $day. A session that runs through a whole day is
-- stored a day at a time. `open_on` marks what is still open at midnight: the next day stores it again,
-- and only a log that lacks the next day reads it from here.
WITH recent AS (
    SELECT
        searches.*,
        users.user_hash,
        users.bucket,
        (searches.ts + to_minutes($gap))::DATE - $day AS due
    FROM searches
    INNER JOIN users ON searches.user_id = users.user_id
    WHERE searches.ts >= $day - INTERVAL 1 DAY - to_minutes(3 * $gap)
),

marked AS (
    SELECT
        *,
        coalesce(ts - lag(ts) OVER (PARTITION BY user_id ORDER BY ts) > to_minutes($gap), TRUE) AS is_first
    FROM recent
),

runs AS (
    SELECT
        *,
        max(CASE WHEN is_first THEN ts END) OVER (PARTITION BY user_id ORDER BY ts) AS started_at
    FROM marked
),

bounded AS (
    SELECT
        *,
        (started_at + to_minutes($gap))::DATE - $day AS first_due,
        max(due) OVER (PARTITION BY user_id, started_at) AS last_due
    FROM runs
),

stored AS (
    SELECT
        *,
        last_due - first_due > 1 AS all_day,
        CASE WHEN all_day THEN greatest(due, first_due + 1) ELSE last_due END AS stored_due,
        CASE
            WHEN all_day AND stored_due > first_due + 1 THEN $day + stored_due::INTEGER - to_minutes($gap)
            ELSE started_at
        END AS named_at
    FROM bounded
)

SELECT
    user_id,
    ts,
    query,
    location,
    page,
    bucket,
    all_day,
    search_id AS given_id,
    stored_due >= 0 AS is_stored,
    xor(user_hash >> 1, epoch_us(named_at)::UBIGINT)::BIGINT AS session_id,
    coalesce(search_id, hex(hash(user_hash, ts, query, location, page))) AS search_id,
    CASE WHEN stored_due = 1 THEN $day END AS open_on
FROM stored
