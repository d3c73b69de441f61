-- One row a $source row of Snowplow's events: site_search, ad_impression and ad_click.
-- Enriched files wrap an event's data in unstruct_event, and warehouses give each schema a column.
WITH events AS (
    SELECT
        *,
        coalesce(
            try(unstruct_event ->> '$.data.data'),
            nullif(unstruct_event_com_snowplowanalytics_snowplow_site_search_1, ''),
            nullif(unstruct_event_com_snowplowanalytics_snowplow_ad_impression_1, ''),
            nullif(unstruct_event_com_snowplowanalytics_snowplow_ad_click_1, ''),
            nullif(unstruct_event_com_snowplowanalytics_snowplow_site_search_1_0_0, ''),
            nullif(unstruct_event_com_snowplowanalytics_snowplow_ad_impression_1_0_0, ''),
            nullif(unstruct_event_com_snowplowanalytics_snowplow_ad_click_1_0_0, '')
        ) AS payload
    FROM raw
    WHERE
        event_name = CASE $source
            WHEN 'searches' THEN 'site_search'
            WHEN 'clicks' THEN 'ad_click'
            ELSE 'ad_impression'
        END
)

SELECT
    line,
    geo_city AS location,
    coalesce(as_id(domain_userid), user_id) AS user_id,
    coalesce(nullif(derived_tstamp, ''), collector_tstamp) AS ts,
    try(array_to_string(payload ->> '$.terms[*]', ' ')) AS query,
    try(coalesce(payload ->> 'bannerId', payload ->> 'banner_id')) AS ad_id
FROM events
