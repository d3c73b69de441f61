-- One row a taxonomy's node read from a file, with the reason if it is refused.
-- Reads `fields`, in which every field is text.
WITH typed AS (
    SELECT
        line,
        as_id(id) AS id,
        nullif(trim(name, '|> '), '') AS name,
        as_id(parent_id) AS parent_id
    FROM fields
)

SELECT
    *,
    CASE
        WHEN id IS NULL THEN 'no id'
        WHEN name IS NULL THEN 'no name'
        WHEN strlen(id) > getvariable('max_id_bytes') THEN 'id too long'
        WHEN is_rounded(id) THEN 'id rounded by a spreadsheet'
    END AS reason
FROM typed
