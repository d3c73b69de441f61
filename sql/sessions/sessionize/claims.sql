-- One row a search with an id, and the times at which an ad event that names the id belongs to it.
-- That is from $gap minutes before the search to $gap minutes after it. If a user has several searches with
-- one id, a later one's time starts where the earlier one's ends, so that an event belongs to only one.
-- The time never starts before midnight, as the day before was stored without knowing of the search.
WITH ordered AS (
    SELECT
        number,
        hash(visit, search_id) AS visit_and_id,
        epoch_us(ts) AS moment
    FROM recent_searches
    WHERE search_id IS NOT NULL
    ORDER BY visit_and_id, moment
),

with_earlier AS (
    SELECT
        *,
        CASE WHEN visit_and_id = lag(visit_and_id) OVER () THEN lag(moment) OVER () END AS moment_before,
        $gap::BIGINT * 60000000 AS reach
    FROM ordered
)

SELECT
    with_earlier.visit_and_id,
    placed.session_id,
    placed.is_stored,
    placed.open_on,
    with_earlier.moment + with_earlier.reach AS to_moment,
    greatest(
        with_earlier.moment - with_earlier.reach,
        with_earlier.moment - with_earlier.moment % 86400000000,
        with_earlier.moment_before + with_earlier.reach + 1
    ) AS from_moment
FROM with_earlier
INNER JOIN placed ON with_earlier.number = placed.number
