-- One row is an item, and a label that the queries which lead to it are close to.
-- Each person has one vote, which their queries share. Decimals add up the same in any order.
WITH votes AS (
    SELECT
        item_id,
        query,
        (1 / count(*) OVER (PARTITION BY item_id, user_id))::DECIMAL(7, 6) AS vote
    FROM leads
),

voters AS (
    SELECT
        item_id,
        count(DISTINCT user_id) AS people,
        arg_max(user_id, (day, user_id)) AS latest
    FROM leads
    GROUP BY item_id
),

counted AS (
    SELECT
        votes.item_id,
        query_verdicts.label_id,
        sum(votes.vote * query_verdicts.strength::DECIMAL(7, 6))::DOUBLE AS strength,
        round(sum(votes.vote * query_verdicts.on_topic::INTEGER), 3) AS in_favour
    FROM votes
    INNER JOIN query_verdicts ON votes.query = query_verdicts.query
    GROUP BY votes.item_id, query_verdicts.label_id
)

SELECT
    counted.item_id,
    counted.label_id,
    (counted.strength / (voters.people + 1))::FLOAT AS strength,
    sqrt(voters.people / $most_people)::FLOAT AS view_weight,
    counted.in_favour >= greatest($share * voters.people, $least_people) AS on_topic,
    counted.in_favour >= $share * voters.people AS belongs,
    -- An address that few people opened may itself be personal, so its rows are erased with one of them.
    CASE WHEN voters.people < $common THEN voters.latest END AS user_id
FROM counted
INNER JOIN voters ON counted.item_id = voters.item_id
WHERE belongs OR counted.strength / (voters.people + 1) >= $faintest
