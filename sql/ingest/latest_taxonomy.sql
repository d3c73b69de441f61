-- One row a taxonomy's node, from the latest file that has its id.
-- Some shops mark a top node by making it its own parent. Here it has none.
SELECT DISTINCT
    id,
    name,
    nullif(parent_id, id) AS parent_id
FROM editions
QUALIFY file_index = max(file_index) OVER (PARTITION BY id)
ORDER BY ALL
