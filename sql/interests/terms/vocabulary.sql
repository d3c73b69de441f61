-- One row is a term that at least two people used, commonest first, in the commonest spelling that two used.
WITH terms AS (
    SELECT
        term,
        sum(users)::BIGINT AS users,
        sum(uses)::BIGINT AS uses,
        sum(pairings)::BIGINT AS pairings
    FROM shard_terms
    GROUP BY term
    HAVING sum(shard_terms.users) >= 2
),

spellings AS (
    SELECT
        term,
        word,
        sum(users) AS users
    FROM shard_spellings
    GROUP BY term, word
    HAVING sum(shard_spellings.users) >= 2
),

commonest AS (
    SELECT
        term,
        arg_min(word, (-users, word)) AS spelling
    FROM spellings
    GROUP BY term
)

SELECT
    terms.term,
    terms.users,
    terms.uses,
    terms.pairings,
    coalesce(commonest.spelling, terms.term) AS spelling
FROM terms
LEFT JOIN commonest ON terms.term = commonest.term
ORDER BY terms.uses DESC, terms.term ASC
