-- One row that describes a day's rows of one source. `digest` does not depend on their order.
-- Equal hashes only send the rows to an exact comparison, so a collision loses nothing.
WITH hashed AS (
    SELECT
        ts,
        hash(piece) AS row_hash
    FROM piece
)

SELECT
    count(*) AS "rows",
    count(DISTINCT row_hash) AS "distinct",
    strftime(min(ts), '%Y-%m-%d %H:%M:%S.%f') AS "first",
    strftime(max(ts), '%Y-%m-%d %H:%M:%S.%f') AS "last",
    hex(coalesce(sum(hash(row_hash)), 0)) AS digest
FROM hashed
