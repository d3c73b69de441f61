-- One row a way in which a `given` id may be stored: as it is, or if it is an e-mail address, as a hash.
-- A column that came already hashed may have kept the dots of a Gmail name.
SELECT
    given,
    given AS id
FROM given_ids
UNION
SELECT
    given,
    coalesce(as_email(given), given) AS id
FROM given_ids
WHERE contains(given, '@') OR length(given) IN (44, 64)
UNION
SELECT
    given,
    sha256(bare_email(given)) AS id
FROM given_ids
WHERE is_email(given)
