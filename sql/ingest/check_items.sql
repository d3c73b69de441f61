-- One row a product or page read from a file, with the reason if it is refused.
-- Reads `fields`, in which every field is text. `amount` is the price, unless that `is_ambiguous`.
WITH typed AS (
    SELECT
        line,
        as_id(item_id) AS item_id,
        nullif(trim(title), '') AS title,
        as_path(category) AS category,
        as_id(brand) AS brand,
        amount AS price,
        CASE WHEN amount IS NULL AND as_id(fields.price) IS NOT NULL THEN 'price' END AS unread,
        is_ambiguous
    FROM fields
)

SELECT
    * EXCLUDE (is_ambiguous),
    CASE
        WHEN item_id IS NULL THEN 'no item id'
        WHEN title IS NULL THEN 'no title'
        WHEN strlen(item_id) > getvariable('max_item_id_bytes') THEN 'id too long'
        WHEN is_rounded(item_id) THEN 'id rounded by a spreadsheet'
        WHEN is_ambiguous THEN 'amount may have decimals or thousands'
    END AS reason
FROM typed
