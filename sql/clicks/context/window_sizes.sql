-- One row per window: the paper's Table 1, over one shard's users, before any sampling.
WITH sessions AS (
    SELECT
        part,
        count(*) AS searches,
        count_if(clicked) AS clicked,
        bool_or(sampled) AS sampled
    FROM windows
    WHERE part IN ('train', 'validation') OR ts >= $test_from
    GROUP BY part, session
)

SELECT
    part,
    count(*) AS sessions,
    count_if(clicked > 0) AS clicked_sessions,
    sum(searches) AS searches,
    sum(clicked) AS clicked_searches,
    sum(if(sampled, searches, 0)) AS sampled_searches,
    sum(if(sampled, clicked, 0)) AS sampled_clicked
FROM sessions
GROUP BY part
