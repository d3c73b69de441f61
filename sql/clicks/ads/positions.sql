-- One row per position on the page, with -1 for an unknown one: its impressions and clicks on $days.
SELECT
    coalesce(position, -1) AS position,
    count(*) AS impressions,
    count_if(clicked)::BIGINT AS clicks
FROM people_impressions
WHERE list_contains($days::DATE[], ts::DATE)
GROUP BY ALL
