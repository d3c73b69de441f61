-- One row is a pair of different terms, and the number of sessions that hold both.
-- `session_terms` has one row for each distinct term of each session.
SELECT
    a.term AS term_a,
    b.term AS term_b,
    count(*)::INTEGER AS sessions
FROM session_terms AS a
INNER JOIN session_terms AS b ON a.session = b.session AND a.term < b.term
GROUP BY a.term, b.term
