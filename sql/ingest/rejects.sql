-- One row a rejected row of a file. Its text is never kept.
SELECT
    $file AS file,
    line::BIGINT AS line,
    reason::VARCHAR AS reason
FROM refused
WHERE reason <> 'suppressed'
ORDER BY line, reason
