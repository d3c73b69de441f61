-- One row a view, cart or purchase of a day, however many times it was delivered.
-- Later stages read this file itself. Its order lets them skip other shards' users, or all but the purchases.
-- noqa: disable=AM04
WITH once AS (
    SELECT DISTINCT * FROM delivered
)

SELECT
    *,
    (md5_number_lower(user_id) % 1024)::SMALLINT AS bucket
FROM once
ORDER BY event, bucket, user_id, ts, item_id
