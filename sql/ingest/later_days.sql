-- One row a day of `later`, a file's new version, in order: its rows, and their first and last time as text.
SELECT
    ts::DATE::VARCHAR AS day_text,
    count(*) AS row_count,
    strftime(min(ts), '%Y-%m-%d %H:%M:%S.%f') AS first_time,
    strftime(max(ts), '%Y-%m-%d %H:%M:%S.%f') AS last_time
FROM later
GROUP BY ts::DATE
ORDER BY day_text
