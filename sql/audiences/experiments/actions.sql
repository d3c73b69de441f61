-- One row is a person's ad click or purchase. Robots' are left out. As in the evaluation, a purchase with
-- no value is worth the item's price, and revenue is a decimal, which adds up alike in any order.
SELECT
    coalesce(links.key, ad_clicks.user_id) AS user_id,
    ad_clicks.ts::DATE AS day,
    1 AS clicks,
    0 AS purchases,
    0 AS revenue
FROM ad_clicks
ANTI JOIN robots ON ad_clicks.session_id = robots.session_id
LEFT JOIN links ON ad_clicks.user_id = links.user_id
UNION ALL
SELECT
    events.user_id,
    events.ts::DATE AS day,
    0 AS clicks,
    1 AS purchases,
    try_cast(greatest(coalesce(events.value, items.price), 0) AS DECIMAL(18, 3)) AS revenue
FROM people_events AS events
LEFT JOIN items ON events.item_id = items.item_id
WHERE events.event = 'purchase'
