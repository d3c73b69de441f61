-- One row per ad clicked in `chosen`, with the ids of its terms and domain, and its category paths.
-- With $stand_ins, for a log with no categories, its keywords are its path.
WITH clicked AS (
    SELECT
        c.ad_id,
        a.keywords,
        a.domain,
        t.terms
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
)

SELECT
    c.ad_id,
    coalesce(t.ids, []) AS term_ids,
    if(v.id IS NULL, [], [v.id]) AS domain_ids,
    CASE
        WHEN NOT $stand_ins THEN coalesce(s.paths, [])
        ELSE if(c.keywords != '', [lower(c.keywords)], [])
    END AS paths
FROM clicked AS c
LEFT JOIN term_ids AS t ON c.ad_id = t.ad_id
LEFT JOIN vocabulary AS v ON v.kind = 'domain' AND md5_number_lower(c.domain) = v.key
LEFT JOIN listed AS s ON c.domain = s.domain
ORDER BY c.ad_id
