-- One row a line of `stored_events` that does not count, as its order first came among the `earlier_events`.
SELECT DISTINCT
    user_id,
    ts,
    order_id,
    item_id
FROM stored_events
ANTI JOIN (
    SELECT * FROM counted_events
    WHERE counted_events.event = 'purchase'
) USING (user_id, ts, order_id, item_id)
WHERE
    event = 'purchase'
    AND order_id IN (
        SELECT earlier_events.order_id FROM earlier_events
        WHERE earlier_events.event = 'purchase'
    )
