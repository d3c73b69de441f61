-- One row a search with an id, and the times at which an ad event that names the id belongs to it.
-- Searches that share an id stand in line, so that each event is claimed once, by the first within reach.
-- None reaches back over midnight, as that day was stored without knowing of it.
SELECT
    user_hash,
    given_id,
    session_id,
    is_stored,
    open_on,
    ts + to_minutes($gap) AS to_ts,
    greatest(
        ts - to_minutes($gap),
        date_trunc('day', ts),
        lag(ts) OVER (PARTITION BY hash(user_hash, given_id) ORDER BY ts)
        + to_minutes($gap) + to_microseconds(1)
    ) AS from_ts
FROM placed
WHERE given_id IS NOT NULL
