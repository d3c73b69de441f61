-- One row a client and a signed-in user that rows of a User Behavior Insights export name together.
SELECT
    min(line) AS line,
    consent,
    client_id AS user_id,
    raw.user_id AS person_id,
    min("timestamp") AS linked_at
FROM raw
WHERE as_id(raw.user_id) IS NOT NULL AND as_id(client_id) IS NOT NULL
GROUP BY consent, client_id, raw.user_id
ORDER BY min(line)
