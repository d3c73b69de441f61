-- No row: the columns of `item_verdicts`, for a log with no events.
SELECT
    NULL::VARCHAR AS item_id,
    NULL::VARCHAR AS label_id,
    NULL::FLOAT AS strength,
    NULL::FLOAT AS view_weight,
    NULL::BOOLEAN AS on_topic,
    NULL::BOOLEAN AS belongs
WHERE FALSE
