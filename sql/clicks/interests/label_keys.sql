-- One row per label and the hash of a keyword that names it or a term that points to it, with a weight up
-- to 1. `as_of` is the last day that this fit of the interest model saw.
SELECT
    $as_of AS as_of,
    label_id,
    label,
    md5_number_lower(terms) AS key,
    max(weight) AS weight,
    bool_or(is_keyword) AS is_keyword
FROM label_words
GROUP BY label_id, label, key
