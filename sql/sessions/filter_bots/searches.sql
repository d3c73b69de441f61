-- One row a search of a batch of days, with the keys that the rules go by. Each day is judged apart.
-- `visitor` stands for a user on a day. `stay` stands for a session on a day, as one that is open at midnight
-- is stored under two. Text is slow to copy, so it is hashed here. No hash is stored.
-- `pause` is the seconds since the visitor's search before. The files are in order of user and time, so the
-- windows stream over them with no sort.
WITH hashed AS (
    SELECT
        day,
        ts,
        session_id,
        open_on,
        all_day,
        hash(day, user_id) AS visitor,
        hash(day, session_id) AS stay,
        hash(query) AS query_hash,
        hash(day, session_id, search_id) AS id_hash,
        CASE WHEN location IS NOT NULL THEN hash(location) END AS location_hash
    FROM stored_searches
)

SELECT
    *,
    CASE
        WHEN visitor = lag(visitor) OVER () THEN (epoch_us(ts) - epoch_us(lag(ts) OVER ())) / 1e6
    END AS pause,
    CASE
        WHEN visitor = lead(visitor) OVER () THEN (epoch_us(lead(ts) OVER ()) - epoch_us(ts)) / 1e6
    END AS next_pause
FROM hashed
