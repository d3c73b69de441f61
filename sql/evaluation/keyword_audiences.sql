-- One row is a member of a label's keyword audience, known by their activity rank. That audience is those who
-- typed the label in most sessions, as many as the label has members. The more active user wins a tie, and if
-- too few typed the label, the most active users make up the number.
WITH candidates AS (
    SELECT
        keyword_counts.label_id,
        activity_ranks.activity_rank,
        keyword_counts.sessions
    FROM keyword_counts
    INNER JOIN activity_ranks ON keyword_counts.user_id = activity_ranks.user_id
    UNION ALL
    SELECT
        label_id,
        unnest(generate_series(1, members)) AS activity_rank,
        0 AS sessions
    FROM audience_sizes
),

ranked AS (
    SELECT
        label_id,
        activity_rank,
        row_number() OVER (PARTITION BY label_id ORDER BY max(sessions) DESC, activity_rank ASC) AS place
    FROM candidates
    GROUP BY label_id, activity_rank
)

SELECT
    ranked.label_id,
    ranked.activity_rank
FROM ranked
INNER JOIN audience_sizes ON ranked.label_id = audience_sizes.label_id
WHERE ranked.place <= audience_sizes.members
