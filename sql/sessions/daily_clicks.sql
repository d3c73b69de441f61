-- One row is a UTC day and its clicks, robots' too.
SELECT
    ts::DATE AS day,
    count(*) AS clicks
FROM clicks
GROUP BY ts::DATE
