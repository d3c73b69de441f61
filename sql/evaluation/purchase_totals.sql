-- One row: all the purchases and revenue of the held-out window.
SELECT
    coalesce(sum(purchases), 0) AS purchases,
    coalesce(sum(revenue), 0)::DOUBLE AS revenue
FROM held_out_events
