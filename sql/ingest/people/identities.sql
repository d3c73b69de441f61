-- One row a link as it was delivered, unless either of its ids is a forgotten person's, or has expired.
-- A guest's has no `person_id`.
WITH gone AS (
    SELECT id
    FROM people
    WHERE is_stand_in OR is_mask(id) OR person IN (SELECT forgotten.person FROM forgotten)
),

kept AS (
    SELECT DISTINCT
        user_id,
        if(prefix(person_id, $guest), NULL, person_id) AS person_id,
        if(is_mask(email), NULL, email) AS email
    FROM delivered
    WHERE user_id NOT IN (SELECT gone.id FROM gone) AND person_id NOT IN (SELECT gone.id FROM gone)
)

SELECT *
FROM kept
QUALIFY email IS NOT NULL OR count(email) OVER (PARTITION BY user_id, person_id) = 0
ORDER BY user_id, person_id, email
