-- One row a recent search, numbered by its run: a pause of over $gap minutes starts a new one.
-- `pause` is the seconds since the visit's search before it.
-- The rows are sorted once, and the windows stream over them in that order.
WITH ordered AS (
    SELECT
        number,
        visit,
        ts
    FROM recent_searches
    ORDER BY visit, ts
),

paused AS (
    SELECT
        *,
        CASE
            WHEN visit = lag(visit) OVER () THEN (epoch_us(ts) - epoch_us(lag(ts) OVER ())) / 1e6
        END AS pause
    FROM ordered
)

SELECT
    *,
    row_number() OVER () AS step,
    count(CASE WHEN pause IS NULL OR pause > $gap * 60 THEN 1 END) OVER (ROWS UNBOUNDED PRECEDING) AS run  -- noqa
FROM paused
