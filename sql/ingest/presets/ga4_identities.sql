-- One row a device and a signed-in user that events of Google Analytics 4's BigQuery export name together.
SELECT
    min(line) AS line,
    consent,
    user_pseudo_id AS user_id,
    raw.user_id AS person_id,
    min(event_timestamp) AS linked_at
FROM raw
WHERE as_id(raw.user_id) IS NOT NULL AND as_id(user_pseudo_id) IS NOT NULL
GROUP BY consent, user_pseudo_id, raw.user_id
ORDER BY min(line)
