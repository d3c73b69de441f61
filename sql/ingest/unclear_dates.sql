-- One row a date whose order of day and month is not stated, as one of the times written with it.
SELECT max(written_ts) AS written
FROM checked
WHERE reason = 'day and month not stated'
GROUP BY regexp_extract(written_ts, '[-/.\d]+')
