-- One row per key and day, over one shard's people. `users` and `first_expected` count only each person's
-- first impression with the key, and `clickers` only their first click, so they can be summed over days.
SELECT
    key,
    day,
    count_if(is_first)::INT AS users,
    sum(expected)::BIGINT AS expected,
    count_if(clicked)::INT AS clicks,
    sum(expected * is_first::INT)::BIGINT AS first_expected,
    count_if(is_first_click)::INT AS clickers
FROM keyed
GROUP BY key, day
