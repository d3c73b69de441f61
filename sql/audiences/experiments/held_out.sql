-- One row is a user of the backtest who clicked or bought from $first_day to $last_day.
SELECT
    backtest_users.user_number,
    sum(actions.clicks)::DOUBLE AS clicks,
    sum(actions.purchases)::DOUBLE AS purchases,
    sum(actions.revenue)::DOUBLE AS revenue
FROM actions
INNER JOIN backtest_users ON actions.user_id = backtest_users.user_id
WHERE actions.day BETWEEN $first_day AND $last_day
GROUP BY backtest_users.user_number
