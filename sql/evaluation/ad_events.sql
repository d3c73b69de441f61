-- One row is an ad that a user was shown on the held-out days that every source covers.
SELECT
    user_id,
    ad_id,
    count(*) AS impressions,
    count(*) FILTER (WHERE clicked) AS clicks
FROM people_impressions
WHERE list_contains($days::DATE[], ts::DATE)
GROUP BY user_id, ad_id
