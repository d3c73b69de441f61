-- One row is an ad and a day on which it was shown. Only the days in `ad_periods` count.
SELECT
    people_impressions.ad_id,
    ad_periods.day,
    count(*) AS impressions
FROM people_impressions
INNER JOIN ad_periods ON people_impressions.ts::DATE = ad_periods.day
GROUP BY people_impressions.ad_id, ad_periods.day
