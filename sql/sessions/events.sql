-- One row a view, cart or purchase that counts: those of `stored_events`, less the orders that came again.
-- An order may have first come among the `earlier_events`. `bot_rule` is NULL for people.
-- `linked_ids` are the links, which tell two people's orders from one person's on two devices.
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

buyers AS MATERIALIZED (
    SELECT DISTINCT
        purchases.order_id,
        purchases.user_id,
        coalesce(linked_ids.key, purchases.user_id) AS buyer,
        linked_ids.person_id
    FROM purchases
    LEFT JOIN linked_ids ON purchases.user_id = linked_ids.user_id
    WHERE purchases.order_id IN (
        SELECT own.order_id FROM purchases AS own
        GROUP BY own.order_id
        HAVING min(own.user_id) <> max(own.user_id)
    )
),

-- An id that many users have, or two known people, is not one order's: each customer or store numbers its
-- own.
own_orders AS (
    SELECT * FROM buyers
    WINDOW sharing AS (PARTITION BY order_id)
    QUALIFY count(DISTINCT buyer) OVER sharing > 5 OR count(DISTINCT person_id) OVER sharing > 1
),

order_lines AS (
    SELECT
        purchases.*,
        coalesce(value, round(price * coalesce(quantity, 1), 6)) AS own_value,
        CASE
            WHEN order_id IS NULL THEN hash(user_id, ts, order_total)
            ELSE hash(order_id, own_orders.buyer)
        END AS order_key
    FROM purchases
    LEFT JOIN own_orders USING (order_id, user_id)
),

-- One item can be on two lines of an order, in two variants or at two prices. Both were sent at the same
-- time.
first_sent AS (
    SELECT * FROM order_lines
    WINDOW sendings AS (PARTITION BY order_key, item_id ORDER BY ts, user_id, own_value, variant, search_id)
    QUALIFY
        (ts, user_id) = first_value((ts, user_id)) OVER sendings
        AND (own_value, variant) IS DISTINCT FROM lag((own_value, variant)) OVER sendings
),

orders AS (
    SELECT
        order_key,
        count(*) AS line_count,
        count(*) - count(own_value) AS unvalued_lines,
        sum(own_value) AS valued,
        count(value) = count(*) AS has_values,
        CASE WHEN has_values AND min(value) = max(value) THEN min(value) END AS one_value,
        min(item_id) <> max(item_id) AS has_several_items
    FROM first_sent
    GROUP BY order_key
    HAVING count(*) > 1
),

-- Two items may cost the same. But if those of nearly every order do, `value` is the order's total,
-- unless the shop has only a price or two.
habit AS (
    SELECT count(one_value) >= 0.9 * count(*) AND count(DISTINCT one_value) >= 3 AS repeats_totals
    FROM orders
    WHERE has_values AND has_several_items
),

counted AS (
    SELECT
        first_sent.user_id,
        first_sent.ts,
        'purchase' AS event,
        first_sent.item_id,
        min(first_sent.search_id) AS search_id,
        sum(coalesce(
            CASE WHEN habit.repeats_totals THEN orders.one_value / orders.line_count END,
            first_sent.own_value,
            (first_sent.order_total - least(first_sent.order_total, coalesce(orders.valued, 0)))
            / coalesce(orders.unvalued_lines, 1)
        )) AS value,
        first_sent.order_id,
        first_sent.bucket
    FROM first_sent
    CROSS JOIN habit
    LEFT JOIN orders ON first_sent.order_key = orders.order_key
    WHERE NOT first_sent.is_earlier
    GROUP BY
        first_sent.order_key, first_sent.item_id, first_sent.user_id, first_sent.ts,
        first_sent.order_id, first_sent.bucket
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
