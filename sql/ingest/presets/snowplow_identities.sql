-- One row a device and a signed-in user that Snowplow's events name together. Reads the rows of snowplow.sql.
SELECT
    min(line) AS line,
    consent,
    device AS user_id,
    signed_in AS person_id,
    min(ts) AS linked_at
FROM preset_rows
WHERE device IS NOT NULL
GROUP BY consent, device, signed_in
ORDER BY min(line)
