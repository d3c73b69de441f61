-- One row is a pair of different terms, and the number of sessions that hold both.
-- `sessions` has one row for each session, with its distinct `terms` in order.
WITH numbered AS (
    SELECT
        terms,
        unnest(terms) AS term_a,
        generate_subscripts(terms, 1) AS place
    FROM sessions
),

pairs AS (
    SELECT
        term_a,
        unnest(terms[place + 1:]) AS term_b
    FROM numbered
)

SELECT
    term_a,
    term_b,
    count(*)::INTEGER AS sessions
FROM pairs
GROUP BY term_a, term_b
