-- One row per number of ads shown, twelve standing for twelve or more: the paper's Figure 1.
SELECT
    least(impressions, 12) AS ads,
    count(*) AS searches,
    count_if(clicked) AS clicked_searches
FROM searches
GROUP BY ALL
