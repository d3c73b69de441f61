-- One row a recent search, numbered by its run: a pause of over $gap minutes starts a new one.
-- The rows are sorted once, and the windows stream over them in that order.
WITH ordered AS (
    SELECT
        number,
        user_hash,
        ts
    FROM recent_searches
    ORDER BY user_hash, ts
),

marked AS (
    SELECT
        *,
        user_hash = lag(user_hash) OVER ()
        AND epoch_us(ts) - epoch_us(lag(ts) OVER ()) <= $gap::BIGINT * 60000000 AS continues
    FROM ordered
)

SELECT
    number,
    user_hash,
    ts,
    count(CASE WHEN continues IS NOT TRUE THEN 1 END) OVER (ROWS UNBOUNDED PRECEDING) AS run  -- noqa
FROM marked
