-- One row is a fold of one of a label's audiences: its users, how many bought the label's items, and for how
-- much. `everyone` is all active users. Labels of which no active user bought anything are left out.
WITH people AS (
    SELECT
        user_id,
        activity_rank,
        (md5_number_lower(user_id) % $folds)::INTEGER AS fold
    FROM activity_ranks
),

sold AS (
    SELECT
        label_purchases.label_id,
        people.fold,
        count(*) AS buyers,
        sum(label_purchases.revenue) AS revenue
    FROM label_purchases
    INNER JOIN people ON label_purchases.user_id = people.user_id
    GROUP BY ALL
),

labels AS (
    SELECT DISTINCT label_id FROM sold
),

fold_sizes AS (
    SELECT
        fold,
        count(*) AS users
    FROM people
    GROUP BY fold
),

placed AS (
    SELECT
        'audience' AS audience,
        scores.label_id,
        people.activity_rank
    FROM scores
    INNER JOIN people ON scores.user_id = people.user_id
    WHERE scores.member
    UNION ALL
    SELECT
        'keyword' AS audience,
        label_id,
        activity_rank
    FROM keyword_audiences
    UNION ALL
    SELECT
        'placebo' AS audience,
        label_id,
        unnest(generate_series(1, members)) AS activity_rank
    FROM audience_sizes
)

SELECT
    placed.audience,
    placed.label_id,
    people.fold,
    count(*) AS users,
    count(bought.user_id) AS buyers,
    coalesce(sum(bought.revenue), 0)::DOUBLE AS revenue
FROM placed
INNER JOIN labels ON placed.label_id = labels.label_id
INNER JOIN people ON placed.activity_rank = people.activity_rank
LEFT JOIN label_purchases AS bought ON people.user_id = bought.user_id AND placed.label_id = bought.label_id
GROUP BY ALL
UNION ALL
SELECT
    'everyone' AS audience,
    labels.label_id,
    fold_sizes.fold,
    fold_sizes.users,
    coalesce(sold.buyers, 0) AS buyers,
    coalesce(sold.revenue, 0)::DOUBLE AS revenue
FROM labels
CROSS JOIN fold_sizes
LEFT JOIN sold ON labels.label_id = sold.label_id AND fold_sizes.fold = sold.fold
