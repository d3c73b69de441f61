-- One row per key (the hash of a query, a term or a pair of terms) and day, over one shard's users. `users`
-- and `first_clicks` count only each user's first search with the key, so they can be summed over days.
SELECT
    key,
    day,
    count(*)::INT AS searches,
    count_if(clicked_that_day)::INT AS clicks,
    sum(impressions_that_day)::INT AS ads,
    count_if(own_searches = 0)::INT AS users,
    count_if(own_searches = 0 AND clicked_that_day)::INT AS first_clicks
FROM keys
GROUP BY key, day
