-- One row a product in a view, cart or purchase event of Google Analytics 4's BigQuery export.
-- select_item is left out: the view_item that follows it is the same view.
WITH events AS (
    SELECT
        line,
        consent,
        event_name,
        user_pseudo_id,
        event_timestamp,
        ecommerce,
        try(from_json(event_params, '[{"key": "VARCHAR", "value": {
            "string_value": "VARCHAR", "int_value": "VARCHAR", "double_value": "VARCHAR"
        }}]')) AS params,
        try(from_json(items, '[{"item_id": "VARCHAR", "item_name": "VARCHAR", "item_brand": "VARCHAR",
            "item_category": "VARCHAR", "item_category2": "VARCHAR", "item_category3": "VARCHAR",
            "item_category4": "VARCHAR", "item_category5": "VARCHAR",
            "price": "VARCHAR", "quantity": "VARCHAR", "item_revenue": "VARCHAR"
        }]')) AS listed
    FROM raw
    WHERE event_name IN ('view_item', 'add_to_cart', 'purchase', 'ecommerce_purchase')
),

products AS (
    SELECT
        *,
        [p.key FOR p IN params] AS names,
        [coalesce(p.value.string_value, p.value.int_value, p.value.double_value) FOR p IN params] AS texts,
        unnest(at_least_one(listed)) AS item,
        generate_subscripts(at_least_one(listed), 1) AS variant
    FROM events
)

SELECT
    line,
    consent,
    user_pseudo_id AS user_id,
    event_timestamp AS ts,
    event_name AS event,
    -- A product needs only one of its id and its name.
    coalesce(as_id(item.item_id), item.item_name) AS item_id,
    coalesce(as_id(try(ecommerce ->> 'transaction_id')), texts[list_position(names, 'transaction_id')])
        AS order_id,
    coalesce(try(ecommerce ->> 'purchase_revenue'), texts[list_position(names, 'value')]) AS order_total,
    try_cast(item.item_revenue AS DOUBLE) AS value,  -- noqa: RF04
    item.price,
    coalesce(try_cast(item.quantity AS DOUBLE), 1) AS quantity,
    variant,
    item.item_name AS title,
    item.item_brand AS brand,
    concat_ws(
        ' > ',
        as_id(item.item_category),
        as_id(item.item_category2),
        as_id(item.item_category3),
        as_id(item.item_category4),
        as_id(item.item_category5)
    ) AS category
FROM products
