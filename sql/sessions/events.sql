-- One row a view, cart or purchase that counts: those of `stored_events`, less the orders that came again.
-- An order may have first come among the `earlier_events`. `bot_rule` is NULL for people.
-- `value` is for the row's own item, so that values add up to the revenue.
-- noqa: disable=AM04,AM07,RF04
WITH purchases AS (
    SELECT
        *,
        FALSE AS is_earlier
    FROM stored_events
    WHERE event = 'purchase'
    UNION ALL
    SELECT
        *,
        TRUE AS is_earlier
    FROM earlier_events
    WHERE event = 'purchase'
),

order_lines AS (
    SELECT
        *,
        coalesce(value, price * coalesce(quantity, 1)) AS own_value,
        -- An id that many users have is not one order's: the shop numbers each customer's orders from 1.
        CASE WHEN count(DISTINCT user_id) OVER (PARTITION BY order_id) > 5 THEN user_id END AS customer
    FROM purchases
    WHERE order_id IS NOT NULL
),

first_sent AS (
    SELECT * FROM order_lines
    QUALIFY
        rank() OVER (PARTITION BY order_id, customer, item_id ORDER BY ts, user_id) = 1
        AND row_number() OVER (
            PARTITION BY order_id, customer, item_id, own_value ORDER BY ts, user_id, search_id
        ) = 1
),

in_orders AS (
    SELECT
        *,
        count(*) OVER same_order AS line_count,
        count(value) OVER same_order = line_count
        AND min(value) OVER same_order = max(value) OVER same_order AS is_one_value
    FROM first_sent
    WINDOW same_order AS (PARTITION BY order_id, customer)
),

-- Two items may cost the same. But if those of nearly every order do, `value` is the order's total.
-- Unless the shop has only a price or two.
habit AS (
    SELECT avg(is_one_value::INTEGER) >= 0.9 AND count(DISTINCT value) >= 3 AS repeats_totals
    FROM in_orders
    WHERE line_count > 1 AND value IS NOT NULL
),

counted AS (
    SELECT
        in_orders.user_id,
        in_orders.ts,
        in_orders.event,
        in_orders.item_id,
        in_orders.search_id,
        CASE
            WHEN habit.repeats_totals AND in_orders.is_one_value THEN in_orders.value / in_orders.line_count
            ELSE coalesce(in_orders.own_value, in_orders.order_total / in_orders.line_count)
        END AS value,
        in_orders.order_id,
        in_orders.bucket
    FROM in_orders
    CROSS JOIN habit
    WHERE NOT in_orders.is_earlier
    UNION ALL
    SELECT
        user_id,
        ts,
        event,
        item_id,
        search_id,
        coalesce(value, price * coalesce(quantity, 1), order_total) AS value,
        order_id,
        bucket
    FROM stored_events
    WHERE event <> 'purchase' OR order_id IS NULL
)

SELECT
    counted.*,
    event_robots.bot_rule
FROM counted
LEFT JOIN event_robots ON counted.user_id = event_robots.user_id AND counted.ts::DATE = event_robots.day
