-- One row a product in a view, cart or purchase call of Segment or RudderStack, by either spec version.
-- Product Clicked is left out: the Product Viewed that follows it is the same view.
WITH calls AS (
    SELECT
        line,
        consent,
        event,
        coalesce(nullif("timestamp", ''), original_timestamp) AS ts,
        coalesce(as_id(anonymous_id), user_id) AS person,
        -- Raw calls nest their properties, and warehouse tables give each a column.
        coalesce(
            try(nullif(properties, '')::JSON),
            to_json(struct_pack(
                product_id, sku, name, category, brand, price, quantity, products, order_id, revenue, total
            ))
        ) AS given,
        contains(lower(event), 'order') AS is_order
    FROM raw
    WHERE
        replace(lower(event), ' ', '_') IN (
            'product_viewed', 'product_added', 'order_completed',
            'viewed_product', 'added_product', 'completed_order'
        )
),

lists AS (
    SELECT
        *,
        try(from_json(
            CASE
                -- Beside a product of its own, a call's list is the whole cart.
                WHEN is_order OR coalesce(given ->> 'product_id', given ->> 'sku') IS NULL
                    THEN coalesce(nullif(given ->> 'products', ''), json_array(given))
                ELSE json_array(given)
            END,
            '[{"product_id": "VARCHAR", "productId": "VARCHAR", "id": "VARCHAR", "sku": "VARCHAR",
                "name": "VARCHAR", "category": "VARCHAR", "brand": "VARCHAR",
                "price": "VARCHAR", "quantity": "VARCHAR"}]'
        )) AS listed
    FROM calls
),

products AS (
    SELECT
        *,
        unnest(at_least_one(listed)) AS item,
        generate_subscripts(at_least_one(listed), 1) AS variant
    FROM lists
)

SELECT
    line,
    consent,
    person AS user_id,
    ts,
    event,
    coalesce(as_id(item.product_id), as_id(item.productid), as_id(item.id), item.sku) AS item_id,
    coalesce(given ->> 'order_id', given ->> 'orderId') AS order_id,
    coalesce(nullif(given ->> 'revenue', ''), given ->> 'total') AS order_total,
    item.price,
    coalesce(try_cast(item.quantity AS DOUBLE), 1) AS quantity,
    variant,
    item.name AS title,
    item.brand,
    item.category
FROM products
