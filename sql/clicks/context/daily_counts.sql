-- One row per key and day, over one shard's users. A user is counted on the day they first typed the key.
SELECT
    key,
    day,
    count(*)::INT AS searches,
    count_if(clicked_that_day)::INT AS clicks,
    sum(shown_that_day)::INT AS ads,
    count_if(own_searches = 0)::INT AS users,
    count_if(own_searches = 0 AND clicked_that_day)::INT AS first_clicks
FROM keys
GROUP BY key, day
