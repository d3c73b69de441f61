-- One row is a text that says what an item bought in the held-out window is: its title, or a step of its
-- category. An item outside the catalogue has the queries that led to it before the window.
WITH bought AS (
    SELECT DISTINCT item_id
    FROM held_out_events
    WHERE purchases > 0
)

SELECT
    items.item_id,
    unnest(list_append(string_split(items.category, '/'), items.title)) AS text
FROM items
INNER JOIN bought ON items.item_id = bought.item_id
UNION DISTINCT
SELECT
    leads.item_id,
    leads.query AS text
FROM leads
INNER JOIN bought ON leads.item_id = bought.item_id
