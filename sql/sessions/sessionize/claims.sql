-- One row a search with an id, and the times at which an ad event that names the id belongs to it.
-- Searches that share an id stand in line, so that each event is claimed once, by the first within reach.
-- None reaches back over midnight, as that day was stored without knowing of it.
WITH ordered AS (
    SELECT
        number,
        hash(user_hash, search_id) AS named,
        epoch_us(ts) AS moment
    FROM recent_searches
    WHERE search_id IS NOT NULL
    ORDER BY named, moment
),

queued AS (
    SELECT
        *,
        CASE WHEN named = lag(named) OVER () THEN lag(moment) OVER () END AS moment_before,
        $gap::BIGINT * 60000000 AS reach
    FROM ordered
)

SELECT
    queued.named,
    placed.session_id,
    placed.is_stored,
    placed.open_on,
    queued.moment + queued.reach AS to_moment,
    greatest(
        queued.moment - queued.reach,
        queued.moment - queued.moment % 86400000000,
        queued.moment_before + queued.reach + 1
    ) AS from_moment
FROM queued
INNER JOIN placed ON queued.number = placed.number
