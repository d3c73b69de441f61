-- One row a reason for which rows of a file were refused, commonest first.
SELECT
    reason,
    count(*) AS times,
    min(line) AS first_line
FROM refused
GROUP BY reason
ORDER BY times DESC, reason ASC
