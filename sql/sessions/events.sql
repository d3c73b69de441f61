-- One row a view, cart or purchase that counts: those of `stored_events`, less the orders that came again.
-- An order may have first come among the `earlier_events`. `bot_rule` is NULL for people.
-- `value` is for the row's own item, so that the values of purchases add up to the revenue.
-- noqa: disable=AM04,AM07,RF04
WITH purchases AS NOT MATERIALIZED (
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

-- An id that many users have is not one order's: the shop numbers each customer's orders from 1.
crowded_ids AS (
    SELECT order_id
    FROM purchases
    WHERE order_id IS NOT NULL
    GROUP BY order_id
    HAVING count(DISTINCT user_id) > 5
),

order_lines AS (
    SELECT
        *,
        coalesce(value, round(price * coalesce(quantity, 1), 6)) AS own_value,
        CASE
            WHEN order_id IS NULL THEN hash(user_id, ts, order_total)
            WHEN order_id IN (SELECT crowded_ids.order_id FROM crowded_ids) THEN hash(user_id, order_id)
            ELSE hash(order_id)
        END AS order_key
    FROM purchases
),

-- One item can be on two lines of an order, in two sizes at two prices. Both were sent at the same time.
first_sent AS (
    SELECT * FROM order_lines
    WINDOW sendings AS (PARTITION BY order_key, item_id ORDER BY ts, user_id, own_value, search_id)
    QUALIFY
        (ts, user_id) = first_value((ts, user_id)) OVER sendings
        AND (row_number() OVER sendings = 1 OR own_value IS DISTINCT FROM lag(own_value) OVER sendings)
),

orders AS (
    SELECT
        order_key,
        count(*) AS line_count,
        count(value) = count(*) AS has_values,
        CASE WHEN has_values AND min(value) = max(value) THEN min(value) END AS one_value
    FROM first_sent
    GROUP BY order_key
    HAVING count(*) > 1
),

-- Two items may cost the same. But if those of nearly every order do, `value` is the order's total,
-- unless the shop has only a price or two.
habit AS (
    SELECT count(one_value) >= 0.9 * count(*) AND count(DISTINCT one_value) >= 3 AS repeats_totals
    FROM orders
    WHERE has_values
),

counted AS (
    SELECT
        first_sent.user_id,
        first_sent.ts,
        'purchase' AS event,
        first_sent.item_id,
        first_sent.search_id,
        coalesce(
            CASE WHEN habit.repeats_totals THEN orders.one_value / orders.line_count END,
            first_sent.own_value,
            first_sent.order_total / coalesce(orders.line_count, 1)
        ) AS value,
        first_sent.order_id,
        first_sent.bucket
    FROM first_sent
    CROSS JOIN habit
    LEFT JOIN orders ON first_sent.order_key = orders.order_key
    WHERE NOT first_sent.is_earlier
    UNION ALL
    SELECT
        user_id,
        ts,
        event,
        item_id,
        search_id,
        coalesce(value, round(price * coalesce(quantity, 1), 6)) AS value,
        order_id,
        bucket
    FROM stored_events
    WHERE event <> 'purchase'
)

SELECT
    counted.*,
    event_robots.bot_rule
FROM counted
LEFT JOIN event_robots ON counted.user_id = event_robots.user_id AND counted.ts::DATE = event_robots.day
