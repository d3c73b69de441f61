-- One row per chosen search, in order: the vocabulary ids of its terms and location, and its clicked ads.
-- Users are hashed into two folds, and each fold's query categories are learnt from the other fold's clicks.
WITH term_ids AS (
    SELECT
        s.search,
        list_sort(list(v.id)) AS ids
    FROM (SELECT
        search,
        unnest(terms) AS key
    FROM chosen) AS s
    INNER JOIN vocabulary AS v ON v.kind = 'term' AND s.key = v.key
    GROUP BY s.search
)

SELECT
    s.step,
    s.known_clicks,
    (md5_number_upper(s.user_id) % 2)::INT AS fold,
    coalesce(t.ids, []) AS query_terms,
    if(v.id IS NULL, [], [v.id]) AS location
FROM chosen AS s
LEFT JOIN term_ids AS t ON s.search = t.search
LEFT JOIN vocabulary AS v ON v.kind = 'location' AND md5_number_lower(s.location) = v.key
ORDER BY s.search
