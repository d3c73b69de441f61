-- One row per term, location or clicked domain that two people or more used in the training sample.
-- Ids run from 0 within a kind, commonest first.
WITH uses AS (
    SELECT
        'term' AS kind,
        unnest(terms) AS key,
        user_id
    FROM training
    UNION ALL
    SELECT
        'location' AS kind,
        md5_number_lower(location) AS key,
        user_id
    FROM training
    UNION ALL
    SELECT
        'domain' AS kind,
        md5_number_lower(a.domain) AS key,
        t.user_id
    FROM training AS t, unnest(t.known_clicks) AS c (ad_id), ads AS a
    WHERE c.ad_id = a.ad_id
)

SELECT
    kind,
    key,
    (row_number() OVER (PARTITION BY kind ORDER BY count(DISTINCT user_id) DESC, key ASC) - 1)::INT AS id
FROM uses
WHERE key IS NOT NULL
GROUP BY kind, key
HAVING count(DISTINCT user_id) > 1
QUALIFY id < $size
ORDER BY kind, id
