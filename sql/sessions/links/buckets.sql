-- The one row is the key of the id $user_id, the key's bucket, and the buckets that hold the person's rows.
WITH person AS (
    SELECT coalesce(min(key), $user_id) AS key
    FROM links
    WHERE user_id = $user_id
)

SELECT
    person.key,
    md5_number_lower(person.key) % 1024 AS bucket,
    list(DISTINCT coalesce(links.bucket, md5_number_lower(person.key) % 1024)) AS buckets
FROM person
LEFT JOIN links ON person.key = links.key
GROUP BY person.key
