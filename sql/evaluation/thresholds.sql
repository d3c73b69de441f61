-- One row is a label and a threshold (0.05, 0.10 ... 0.95): of the active users with at least that score, how
-- many saw the label's ads and how many clicked one.
WITH steps AS (
    SELECT
        label_id,
        floor(score * 20) AS step,
        count(*) AS impressed,
        count(*) FILTER (WHERE clicks > 0) AS clicked
    FROM placements
    WHERE active AND impressions > 0
    GROUP BY ALL
)

SELECT
    steps.label_id,
    cuts.step / 20 AS threshold,
    sum(steps.impressed)::BIGINT AS audience_impressed,
    sum(steps.clicked)::BIGINT AS audience_clicked
FROM steps
INNER JOIN generate_series(1, 19) AS cuts (step) ON steps.step >= cuts.step
GROUP BY ALL
ORDER BY ALL
