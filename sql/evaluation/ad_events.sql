-- One row is a user and an ad that they were shown on $days, the held-out days that every source covers.
SELECT
    user_id,
    ad_id,
    count(*) AS impressions,
    count(*) FILTER (WHERE clicked) AS clicks
FROM people_impressions
WHERE list_contains($days::DATE[], ts::DATE)
GROUP BY user_id, ad_id
