-- One row a search that can matter to $day, numbered by its run: a pause of over $gap minutes starts
-- a new one. The rows are sorted once, and the windows stream over them in that order.
WITH ordered AS (
    SELECT
        searches.*,
        users.user_hash,
        users.bucket
    FROM searches
    INNER JOIN users ON searches.user_id = users.user_id AND searches.ts >= users.since
    WHERE searches.ts >= $day - to_minutes(24 * 60 + 3 * $gap)
    ORDER BY users.bucket, users.user_hash, searches.ts
),

marked AS (
    SELECT
        *,
        user_hash = lag(user_hash) OVER ()
        AND epoch_us(ts) - epoch_us(lag(ts) OVER ()) <= $gap::BIGINT * 60000000 AS continues
    FROM ordered
)

SELECT
    user_id,
    user_hash,
    bucket,
    ts,
    query,
    search_id,
    location,
    page,
    count(CASE WHEN continues IS NOT TRUE THEN 1 END) OVER (ROWS UNBOUNDED PRECEDING) AS run  -- noqa
FROM marked
