-- One row is an item, with its openings: one for each person and day.
SELECT
    item_id,
    count(DISTINCT (user_id, ts::DATE)) AS openings
FROM people_events
GROUP BY item_id
