-- One row per tokenised text (a query or an ad's keywords), with hashes of the whole text, of its terms, and
-- of each pair of terms that stand side by side. Later queries join on these hashes, which they call keys.
SELECT
    text,
    md5_number_lower('=' || trim(regexp_replace(lower(text), '\s+', ' ', 'g'))) AS text_key,
    list_distinct([md5_number_lower(t) FOR t IN words]) AS terms,
    list_distinct([md5_number_lower(words[i] || ' ' || words[i + 1]) FOR i IN range(1, len(words))]) AS pairs
FROM tokenised
