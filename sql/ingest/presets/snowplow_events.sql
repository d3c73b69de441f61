-- One row a product in a view, cart or purchase event of Snowplow. `preset_rows` are those of snowplow.sql.
-- The e-commerce plugin gives products as contexts. The older add_to_cart and transaction_item have one.
WITH events AS (
    SELECT
        line,
        consent,
        user_id,
        ts,
        ti_orderid,
        CASE event_name
            WHEN 'snowplow_ecommerce_action' THEN try(payload ->> 'type')
            ELSE event_name
        END AS event,
        try(contexts_of(contexts, '.ecommerce/transaction/', stored_transactions) -> 0) AS deal,
        try(from_json(
            CASE event_name
                WHEN 'add_to_cart' THEN json_array(payload::JSON)
                WHEN 'transaction_item' THEN json_array(ti_product)
                ELSE contexts_of(contexts, '.ecommerce/product/', stored_products)
            END,
            '[{"id": "VARCHAR", "sku": "VARCHAR", "name": "VARCHAR", "category": "VARCHAR",
                "brand": "VARCHAR", "price": "VARCHAR", "unitPrice": "VARCHAR",
                "unit_price": "VARCHAR", "quantity": "VARCHAR"}]'
        )) AS listed
    FROM preset_rows
),

products AS (
    SELECT
        *,
        unnest(at_least_one(listed)) AS item,
        generate_subscripts(at_least_one(listed), 1) AS variant
    FROM events
    WHERE event IN ('product_view', 'add_to_cart', 'transaction', 'transaction_item')
)

SELECT
    line,
    consent,
    user_id,
    ts,
    event,
    coalesce(item.id, item.sku) AS item_id,
    coalesce(deal ->> 'transaction_id', ti_orderid) AS order_id,
    deal ->> 'revenue' AS order_total,
    coalesce(item.price, item.unitprice, item.unit_price) AS price,
    coalesce(try_cast(item.quantity AS DOUBLE), 1) AS quantity,
    variant,
    item.name AS title,
    item.brand,
    item.category
FROM products
