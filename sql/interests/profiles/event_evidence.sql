-- One row is a user and a label that the items they opened in the last $days days are close to.
-- Decimals add up the same in any order.
WITH fresh AS (
    SELECT
        user_id,
        item_id,
        event <> 'view' AS is_wanted,
        ($today - day)::INTEGER AS age,
        pow(0.5, age / $half_life) AS recency
    FROM item_days
    WHERE age < $days
),

activity AS (
    SELECT
        user_id,
        count(*) AS opened,
        sum(recency::DECIMAL(18, 6))::DOUBLE AS opened_lately
    FROM fresh
    GROUP BY user_id
),

sums AS (
    SELECT
        fresh.user_id,
        item_verdicts.label_id,
        sum((
            fresh.recency * item_verdicts.strength
            * CASE WHEN fresh.is_wanted THEN $cart_weight ELSE item_verdicts.view_weight END
        )::DECIMAL(18, 6))::DOUBLE AS total,
        count(*) FILTER (WHERE item_verdicts.on_topic) AS on_topic,
        bool_or(item_verdicts.on_topic AND fresh.is_wanted) AS wanted,
        min(fresh.age) FILTER (WHERE item_verdicts.on_topic) AS latest,
        max(fresh.age) FILTER (WHERE item_verdicts.on_topic) AS earliest
    FROM fresh
    INNER JOIN item_verdicts ON fresh.item_id = item_verdicts.item_id
    GROUP BY fresh.user_id, item_verdicts.label_id
)

SELECT
    numbered_users.user_number,
    numbered_labels.label_number,
    (sums.total / (1 + activity.opened_lately / $busy))::FLOAT AS total,
    sums.on_topic::INTEGER AS on_topic,
    (sums.on_topic / activity.opened)::FLOAT AS share,
    sums.wanted,
    coalesce(sums.latest, -1) AS latest,
    coalesce(sums.earliest, -1) AS earliest
FROM sums
INNER JOIN activity ON sums.user_id = activity.user_id
INNER JOIN numbered_users ON sums.user_id = numbered_users.user_id
INNER JOIN numbered_labels ON sums.label_id = numbered_labels.label_id
ORDER BY numbered_users.user_number, numbered_labels.label_number
