-- One row an anonymous id and a signed-in user that Segment's or RudderStack's calls name together.
-- An alias call names the earlier id. A call from a server may have only the user and their e-mail address,
-- and a guest's only the anonymous id and theirs.
WITH calls AS (
    SELECT
        line,
        consent,
        as_id(user_id) AS person_id,
        coalesce(as_id(anonymous_id), as_id(previous_id)) AS device,
        coalesce(try(traits ->> 'email'), try(context ->> '$.traits.email'), context_traits_email)
            AS own_email,
        -- A warehouse's table of identify calls has a column a trait. In a table of events, it may be a
        -- friend's.
        if(event IS NULL, email, NULL) AS trait_email,
        coalesce(nullif("timestamp", ''), original_timestamp) AS ts
    FROM raw
)

SELECT
    min(line) AS line,
    consent,
    coalesce(device, person_id) AS user_id,
    person_id,
    nullif(coalesce(own_email, trait_email), '') AS email,
    min(ts) AS linked_at
FROM calls
WHERE (device IS NOT NULL)::INTEGER + (person_id IS NOT NULL)::INTEGER + (email IS NOT NULL)::INTEGER >= 2
GROUP BY ALL
ORDER BY min(line)
