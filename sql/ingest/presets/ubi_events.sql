-- One row a view, cart or purchase in an OpenSearch User Behavior Insights export. A click is a view.
-- The schema names only the object's id. The other keys are those that OpenSearch's own examples use.
WITH events AS (
    SELECT
        *,
        try(event_attributes -> 'object') AS item,
        item -> 'object_detail' AS detail
    FROM raw
    WHERE action_name IN ('click', 'click_through', 'item_click', 'view', 'watch', 'add_to_cart', 'purchase')
)

SELECT
    line,
    consent,
    client_id AS user_id,
    "timestamp" AS ts,
    action_name AS event,
    query_id AS search_id,
    item ->> 'object_id' AS item_id,
    coalesce(item ->> 'transaction_id', item ->> 'order_id', detail ->> 'order_id') AS order_id,
    coalesce(detail ->> 'price', item ->> 'price') AS price,
    coalesce(detail ->> 'quantity', item ->> 'quantity') AS quantity,
    coalesce(item ->> 'description', item ->> 'title', detail ->> 'title') AS title,
    coalesce(detail ->> 'brand', detail ->> 'supplier') AS brand,
    detail ->> 'category' AS category
FROM events
