-- One row per label and term, or pair of terms, that names or describes it.
-- A longer phrase gives its first pair.
SELECT
    $as_of AS as_of,
    label_id,
    label,
    md5_number_lower(regexp_extract(terms, '^\S+( \S+)?')) AS key,
    bool_or(is_keyword) AS is_keyword
FROM label_words
WHERE terms != ''
GROUP BY label_id, label, key
