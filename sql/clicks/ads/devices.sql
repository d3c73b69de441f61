-- One row per id that is linked to a person who is known by another key. With `person_id`, erasure
-- knows these rows for links, and goes by all three columns.
SELECT
    user_id,
    key,
    person_id
FROM links
WHERE user_id != key
ORDER BY user_id
