-- One row per ad clicked in `chosen`, with the ids of its terms and domain, and its category paths.
-- With $stand_ins, for a log with no categories, the paths are the labels that its keywords name or, if they
-- name none, the keywords themselves.
WITH clicked AS (
    SELECT
        c.ad_id,
        a.keywords,
        a.domain,
        t.terms,
        t.label_keys
    FROM (SELECT DISTINCT unnest(known_clicks) AS ad_id FROM chosen) AS c
    LEFT JOIN ads AS a ON c.ad_id = a.ad_id
    LEFT JOIN ad_texts AS t ON a.keywords = t.text
),

term_ids AS (
    SELECT
        c.ad_id,
        list(v.id ORDER BY v.id) AS ids
    FROM clicked AS c, unnest(c.terms) AS t (key), vocabulary AS v
    WHERE v.kind = 'term' AND t.key = v.key
    GROUP BY c.ad_id
),

listed AS (
    SELECT
        domain,
        list_sort(list(DISTINCT trim(category, '/ '))) AS paths
    FROM categories
    WHERE trim(category, '/ ') != ''
    GROUP BY domain
),

labelled AS (
    SELECT
        c.ad_id,
        list_sort(list(DISTINCT l.label)) AS paths
    FROM clicked AS c, unnest(c.label_keys) AS k (key), label_keys AS l
    WHERE k.key = l.key AND l.is_keyword
    GROUP BY c.ad_id
)

SELECT
    c.ad_id,
    coalesce(t.ids, []) AS term_ids,
    if(v.id IS NULL, [], [v.id]) AS domain_ids,
    CASE
        WHEN NOT $stand_ins THEN coalesce(s.paths, [])
        ELSE coalesce(l.paths, if(c.keywords != '', [lower(c.keywords)], []))
    END AS paths
FROM clicked AS c
LEFT JOIN term_ids AS t ON c.ad_id = t.ad_id
LEFT JOIN vocabulary AS v ON v.kind = 'domain' AND md5_number_lower(c.domain) = v.key
LEFT JOIN listed AS s ON c.domain = s.domain
LEFT JOIN labelled AS l ON c.ad_id = l.ad_id
ORDER BY c.ad_id
