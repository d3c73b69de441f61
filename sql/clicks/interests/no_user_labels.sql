-- No rows: the columns of `user_labels`, to which each fit of the interest model adds its users' scores.
SELECT
    NULL::DATE AS as_of,
    NULL::VARCHAR AS user_id,
    NULL::VARCHAR AS label_id,
    NULL::FLOAT AS score,
    NULL::BOOL AS member,
    NULL::BOOL AS lasting
WHERE FALSE
