-- One row a session, and the times that it spans. A session is a run of searches, but a run that lasts
-- through a whole day is cut into one session a day, so that no day waits for ever.
--
-- A session closes $gap minutes after its last search, and is stored under that day. `due` is that day,
-- counted from the visit's: -1 is stored already, 0 is stored now, and 1 is still open at midnight. Open ones
-- are stored too, with `open_on` set, and are read from here only until the next day has stored them again.
WITH whole AS (
    SELECT
        run,
        min(visit) AS visit,
        min(ts) AS first_ts,
        max(ts) AS last_ts
    FROM runs
    GROUP BY run
),

bounds AS (
    SELECT
        whole.run,
        users.user_hash,
        users.day,
        whole.first_ts,
        whole.last_ts,
        (whole.first_ts + to_minutes($gap))::DATE - users.day AS first_due,
        (whole.last_ts + to_minutes($gap))::DATE - users.day AS last_due,
        last_due - first_due > 1 AS all_day
    FROM whole
    INNER JOIN users ON whole.visit = users.visit
),

cut AS (
    SELECT
        *,
        last_due AS due
    FROM bounds
    WHERE NOT all_day
    UNION ALL
    SELECT
        *,
        unnest(generate_series(first_due + 1, last_due)) AS due
    FROM bounds
    WHERE all_day
)

SELECT
    run,
    all_day,
    due >= 0 AS is_stored,
    CASE WHEN due = 1 THEN day END AS open_on,
    CASE WHEN due > first_due + 1 THEN day + due::INTEGER - to_minutes($gap) ELSE first_ts END AS from_ts,
    CASE
        WHEN due < last_due THEN day + due::INTEGER + 1 - to_minutes($gap) - to_microseconds(1)
        ELSE last_ts
    END AS to_ts,
    xor(user_hash >> 1, epoch_us(from_ts)::UBIGINT)::BIGINT AS session_id
FROM cut
