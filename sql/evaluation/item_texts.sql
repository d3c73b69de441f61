-- One row is a text that says what an item bought in the held-out window is: its title, or a step of its
-- category. An item outside the catalogue has the queries that opened it, in the history that is attached.
WITH bought AS (
    SELECT DISTINCT item_id
    FROM held_out_events
    WHERE purchases > 0
),

uncatalogued AS (
    SELECT item_id FROM bought
    EXCEPT DISTINCT
    SELECT item_id FROM items
)

SELECT
    items.item_id,
    unnest(list_append(string_split(items.category, '/'), items.title)) AS text
FROM items
INNER JOIN bought ON items.item_id = bought.item_id
UNION DISTINCT
SELECT
    events.item_id,
    searches.query AS text
FROM people_events AS events
INNER JOIN uncatalogued ON events.item_id = uncatalogued.item_id
INNER JOIN people_searches AS searches
    ON events.user_id = searches.user_id AND events.search_id = searches.search_id
