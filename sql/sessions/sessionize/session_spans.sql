-- One row a session: a run, or a day's piece of a run that lasts through a whole day.
--
-- A session closes $gap minutes after its last search, and is stored under that day. A time is `due` on the
-- day on which a search then would close its session, counted from $day. `open_on` marks what is still open
-- at midnight: the next day stores it again, and only a log that lacks the next day reads it from here.
WITH bounds AS (
    SELECT
        run,
        min(user_hash) AS user_hash,
        min(ts) AS first_ts,
        max(ts) AS last_ts,
        (first_ts + to_minutes($gap))::DATE - $day AS first_due,
        (last_ts + to_minutes($gap))::DATE - $day AS last_due,
        last_due - first_due > 1 AS all_day
    FROM runs
    GROUP BY run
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
    CASE WHEN due = 1 THEN $day END AS open_on,
    CASE WHEN due > first_due + 1 THEN $day + due::INTEGER - to_minutes($gap) ELSE first_ts END AS from_ts,
    CASE
        WHEN due < last_due THEN $day + due::INTEGER + 1 - to_minutes($gap) - to_microseconds(1)
        ELSE last_ts
    END AS to_ts,
    xor(user_hash >> 1, epoch_us(from_ts)::UBIGINT)::BIGINT AS session_id
FROM cut
