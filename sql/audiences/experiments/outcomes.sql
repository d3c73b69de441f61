-- One row is a person in one phase of the experiment $segment_id, and what they did on their own days in it.
-- It has no row for someone whose first day is after $today, the log's last.
SELECT
    sides.phase,
    dense_rank() OVER (ORDER BY sides.user_id) - 1 AS person,
    sides.is_control,
    coalesce(sum(actions.clicks), 0)::DOUBLE AS clicks,
    coalesce(sum(actions.purchases), 0)::DOUBLE AS purchases,
    coalesce(sum(actions.revenue), 0)::DOUBLE AS revenue
FROM sides
LEFT JOIN actions
    ON
        sides.user_id = actions.user_id
        AND actions.day BETWEEN sides.first_day AND coalesce(sides.last_day, $today)
WHERE sides.segment_id = $segment_id AND sides.first_day <= $today
GROUP BY sides.phase, sides.user_id, sides.is_control
ORDER BY sides.phase, sides.user_id
