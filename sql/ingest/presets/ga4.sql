-- One row a $source row of Google Analytics 4's BigQuery export. Promotions are the ads.
-- An event that lists several promotions gives a row for each.
WITH events AS (
    SELECT
        line,
        consent,
        event_name,
        user_pseudo_id,
        event_timestamp,
        try(geo ->> 'city') AS city,
        try(from_json(event_params, '[{"key": "VARCHAR", "value": {
            "string_value": "VARCHAR", "int_value": "VARCHAR", "double_value": "VARCHAR"
        }}]')) AS params,
        try(from_json(items, '[{"promotion_id": "VARCHAR", "promotion_name": "VARCHAR",
            "item_name": "VARCHAR", "item_category": "VARCHAR"
        }]')) AS listed
    FROM raw
    WHERE
        CASE $source
            -- The first is recorded from a results page's address, and the second sent by the site itself.
            WHEN 'searches' THEN event_name IN ('view_search_results', 'search')
            WHEN 'clicks' THEN event_name = 'select_promotion'
            ELSE event_name = 'view_promotion'
        END
),

promotions AS (
    SELECT
        * EXCLUDE (listed),
        [p.key FOR p IN params] AS names,
        [coalesce(p.value.string_value, p.value.int_value, p.value.double_value) FOR p IN params] AS texts,
        unnest(CASE WHEN $source <> 'searches' AND len(listed) > 0 THEN listed ELSE [NULL] END) AS item
    FROM events
)

SELECT
    line,
    consent,
    user_pseudo_id AS user_id,
    event_timestamp AS ts,
    city AS location,
    texts[list_position(names, 'search_term')] AS query,
    coalesce(as_id(item.promotion_name), texts[list_position(names, 'promotion_name')]) AS campaign,
    coalesce(as_id(item.promotion_id), texts[list_position(names, 'promotion_id')], campaign) AS ad_id,
    concat_ws(', ', campaign, as_id(item.item_name), as_id(item.item_category)) AS keywords
FROM promotions
-- A site that sends `search` also has the results page recorded a moment later. The two are one search.
QUALIFY
    $source <> 'searches' OR event_name = 'search' OR NOT bool_or(event_name = 'search')
        OVER (
            PARTITION BY user_pseudo_id, lower(trim(texts[list_position(names, 'search_term')]))
            ORDER BY try_cast(event_timestamp AS BIGINT) / 1e6 RANGE BETWEEN 30 PRECEDING AND 5 FOLLOWING
        )
ORDER BY line
