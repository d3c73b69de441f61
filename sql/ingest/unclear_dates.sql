-- One row a date, such as 03/04/2026, whose order of day and month is not stated: one time written with it.
SELECT max(written_ts) AS written
FROM checked
WHERE reason = 'day and month not stated'
GROUP BY regexp_extract(written_ts, '[-/.\d]+')
