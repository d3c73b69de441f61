-- One row is a user and an item that they viewed, carted or bought after the last day of history. A purchase
-- with no value is worth the item's price. Revenue is a decimal, which adds up alike in any order.
SELECT
    events.user_id,
    events.item_id,
    count(*) FILTER (WHERE events.event = 'purchase') AS purchases,
    coalesce(
        sum(try_cast(greatest(coalesce(events.value, items.price), 0) AS DECIMAL(18, 3)))
        FILTER (WHERE events.event = 'purchase'),
        0
    ) AS revenue
FROM people_events AS events
LEFT JOIN items ON events.item_id = items.item_id
WHERE events.ts::DATE > $as_of
GROUP BY events.user_id, events.item_id
