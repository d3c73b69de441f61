-- One row per key and day, over one shard's people. `users` and the `first_` columns count only each person's
-- first impression with the key, so they can be summed over days.
SELECT
    key,
    day,
    count_if(is_first)::INT AS users,
    sum(expected)::BIGINT AS expected,
    count_if(clicked)::INT AS clicks,
    sum(expected * is_first::INT)::BIGINT AS first_expected,
    count_if(is_first AND clicked)::INT AS first_clicks
FROM keyed
GROUP BY key, day
