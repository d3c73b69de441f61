-- One row a $source row of Segment's or RudderStack's track calls, by their e-commerce spec.
-- Promotions are the ads. Raw calls nest their properties, and warehouse tables give each a column.
SELECT
    line,
    consent,
    coalesce(nullif("timestamp", ''), original_timestamp) AS ts,
    coalesce(as_id(anonymous_id), user_id) AS user_id,
    coalesce(try(if(json_type(properties, 'query') = 'OBJECT', NULL, properties ->> 'query')), query)
        AS query,
    coalesce(try(context ->> '$.location.city'), context_location_city) AS location,
    coalesce(try(properties ->> 'promotion_id'), promotion_id) AS ad_id,
    coalesce(try(properties ->> 'position'), position) AS position,
    coalesce(try(properties ->> 'name'), name) AS keywords
FROM raw
WHERE
    replace(lower(event), ' ', '_') = CASE $source
        WHEN 'searches' THEN 'products_searched'
        WHEN 'clicks' THEN 'promotion_clicked'
        ELSE 'promotion_viewed'
    END
