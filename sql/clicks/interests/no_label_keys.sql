-- No rows: the columns of `label_keys`, to which each fit of the interest model adds its own rows.
SELECT
    NULL::DATE AS as_of,
    NULL::VARCHAR AS label_id,
    NULL::VARCHAR AS label,
    NULL::UBIGINT AS key,
    NULL::FLOAT AS weight,
    NULL::BOOL AS is_keyword
WHERE FALSE
