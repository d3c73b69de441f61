-- One row is two terms that sessions held together, in alphabetical order.
SELECT
    least(rarer.spelling, commoner.spelling) AS term_a,
    greatest(rarer.spelling, commoner.spelling) AS term_b,
    stored_pairs.sessions,
    stored_pairs.dpmi
FROM stored_pairs
INNER JOIN spellings AS rarer ON stored_pairs.rarer = rarer.id
INNER JOIN spellings AS commoner ON stored_pairs.commoner = commoner.id
