-- One row that describes a day's rows of one source. `digest` does not depend on their order.
-- Equal hashes only send the rows to an exact comparison, so a collision loses nothing.
SELECT
    count(*) AS "rows",
    count(DISTINCT hash(piece)) AS "distinct",
    strftime(min(ts), '%Y-%m-%d %H:%M:%S.%f') AS "first",
    strftime(max(ts), '%Y-%m-%d %H:%M:%S.%f') AS "last",
    hex(coalesce(sum(hash(hash(piece))), 0)) AS digest
FROM piece
