-- One row an item. Each field comes from the latest file that gives it, as an event often lists only some.
SELECT
    item_id,
    arg_max(title, (file_index, title)) AS title,
    arg_max(category, (file_index, category)) AS category,
    arg_max(brand, (file_index, brand)) AS brand,
    arg_max(price, (file_index, price)) AS price
FROM editions
GROUP BY item_id
ORDER BY item_id
