-- One row is a fold of a label's members who bought anything. `own` is their purchases of the label's items,
-- and `expected` what that would be if each had bought as many things, in the mix that all active users buy.
-- So how much someone buys cancels out. Sums are whole millionths, which add up alike in any order.
WITH buyers AS (
    SELECT
        user_id,
        purchases
    FROM held_out_buyers
    WHERE user_id IN (SELECT activity_ranks.user_id FROM activity_ranks)
),

mix AS (
    SELECT
        label_purchases.label_id,
        sum(label_purchases.purchases) / (SELECT sum(everyone.purchases) FROM buyers AS everyone) AS share
    FROM label_purchases
    INNER JOIN buyers ON label_purchases.user_id = buyers.user_id
    GROUP BY label_purchases.label_id
)

SELECT
    scores.label_id,
    (md5_number_lower(buyers.user_id) % $folds)::INTEGER AS fold,
    (1000000 * coalesce(sum(bought.purchases), 0))::BIGINT AS own,
    sum((1e6 * buyers.purchases * mix.share)::BIGINT)::BIGINT AS expected
FROM buyers
INNER JOIN scores ON buyers.user_id = scores.user_id
INNER JOIN mix ON scores.label_id = mix.label_id
LEFT JOIN label_purchases AS bought ON scores.user_id = bought.user_id AND scores.label_id = bought.label_id
WHERE scores.member
GROUP BY ALL
