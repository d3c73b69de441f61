-- One row per label and term, or pair of terms, that names it or points to it, with a weight up to 1.
-- A longer phrase gives its first pair.
SELECT
    $as_of AS as_of,
    label_id,
    label,
    md5_number_lower(regexp_extract(terms, '^\S+( \S+)?')) AS key,
    max(weight) AS weight,
    bool_or(is_keyword) AS is_keyword
FROM label_words
GROUP BY label_id, label, key
