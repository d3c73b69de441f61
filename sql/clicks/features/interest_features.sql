-- One row per chosen search, in order: the user's interests, by the last fit of the interest model before
-- that day. Each fit has its own labels, so no feature is about one label. They say how well the query suits
-- the user.
WITH dated AS (
    SELECT
        s.search,
        s.user_id,
        s.label_keys,
        f.as_of
    FROM chosen AS s
    ASOF LEFT JOIN (SELECT DISTINCT as_of FROM label_keys) AS f ON s.ts::DATE > f.as_of
),

profiles AS (
    SELECT
        user_id,
        as_of,
        count_if(member) AS interests,
        count_if(member AND lasting) AS lasting,
        max(score) AS strongest
    FROM user_labels
    GROUP BY user_id, as_of
),

matches AS (
    SELECT
        s.search,
        count(*) AS labels,
        max(l.weight + l.is_keyword::INT) AS closeness,
        max(l.weight * coalesce(u.score, 0)) AS score,
        max(coalesce(u.score, 0)) FILTER (l.is_keyword) AS keyword_score,
        max(l.weight) FILTER (u.member) AS member_closeness,
        max(u.score) FILTER (u.lasting) AS lasting_score
    FROM (SELECT
        search,
        user_id,
        as_of,
        unnest(label_keys) AS key
    FROM dated) AS s
    INNER JOIN label_keys AS l ON s.as_of = l.as_of AND s.key = l.key
    LEFT JOIN user_labels AS u ON s.user_id = u.user_id AND l.as_of = u.as_of AND l.label_id = u.label_id
    GROUP BY s.search
)

SELECT
    [p.interests, p.lasting, p.strongest]::FLOAT[] AS user_interests,
    [
        m.labels, m.closeness, m.score, m.keyword_score, m.member_closeness, m.lasting_score
    ]::FLOAT[] AS query_interest
FROM dated AS s
LEFT JOIN profiles AS p ON s.user_id = p.user_id AND s.as_of = p.as_of
LEFT JOIN matches AS m ON s.search = m.search
ORDER BY s.search
