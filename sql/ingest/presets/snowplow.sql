-- One row a $source row of Snowplow's events: site_search, ad_impression and ad_click.
-- For other sources, snowplow_events.sql and snowplow_identities.sql go on from these rows.
-- Enriched files wrap an event's data in unstruct_event, and warehouses give each schema a column.
-- Apps have no domain_userid, and name the device in the client_session context.
WITH events AS (
    SELECT
        line,
        event_name,
        geo_city,
        consent AS row_consent,
        coalesce(nullif(derived_tstamp, ''), collector_tstamp) AS ts,
        coalesce(
            try(unstruct_event ->> '$.data.data'),
            nullif(unstruct_event_com_snowplowanalytics_snowplow_site_search_1, ''),
            nullif(unstruct_event_com_snowplowanalytics_snowplow_ad_impression_1, ''),
            nullif(unstruct_event_com_snowplowanalytics_snowplow_ad_click_1, ''),
            nullif(unstruct_event_com_snowplowanalytics_snowplow_consent_preferences_1, ''),
            nullif(unstruct_event_com_snowplowanalytics_snowplow_site_search_1_0_0, ''),
            nullif(unstruct_event_com_snowplowanalytics_snowplow_ad_impression_1_0_0, ''),
            nullif(unstruct_event_com_snowplowanalytics_snowplow_ad_click_1_0_0, ''),
            nullif(unstruct_event_com_snowplowanalytics_snowplow_consent_preferences_1_0_0, ''),
            nullif(unstruct_event_com_snowplowanalytics_snowplow_add_to_cart_1, ''),
            nullif(unstruct_event_com_snowplowanalytics_snowplow_add_to_cart_1_0_0, ''),
            nullif(unstruct_event_com_snowplowanalytics_snowplow_ecommerce_snowplow_ecommerce_action_1, ''),
            nullif(
                unstruct_event_com_snowplowanalytics_snowplow_ecommerce_snowplow_ecommerce_action_1_0_0, ''
            ),
            nullif(
                unstruct_event_com_snowplowanalytics_snowplow_ecommerce_snowplow_ecommerce_action_1_0_1, ''
            ),
            nullif(
                unstruct_event_com_snowplowanalytics_snowplow_ecommerce_snowplow_ecommerce_action_1_0_2, ''
            )
        ) AS payload,
        contexts,
        coalesce(
            nullif(contexts_com_snowplowanalytics_snowplow_ecommerce_product_1, ''),
            nullif(contexts_com_snowplowanalytics_snowplow_ecommerce_product_1_0_0, '')
        ) AS stored_products,
        coalesce(
            nullif(contexts_com_snowplowanalytics_snowplow_ecommerce_transaction_1, ''),
            nullif(contexts_com_snowplowanalytics_snowplow_ecommerce_transaction_1_0_0, '')
        ) AS stored_transactions,
        ti_orderid,
        json_object(
            'id', ti_sku, 'name', ti_name, 'category', ti_category, 'price', ti_price, 'quantity', ti_quantity
        ) AS ti_product,
        try(coalesce(
            nullif(contexts_com_snowplowanalytics_snowplow_client_session_1, '') ->> 0,
            nullif(contexts_com_snowplowanalytics_snowplow_client_session_1_0_2, '') ->> 0,
            nullif(contexts_com_snowplowanalytics_snowplow_client_session_1_0_1, '') ->> 0,
            [
                c ->> 'data' FOR c IN json_extract(contexts, '$.data[*]')
                IF contains(c ->> 'schema', '/client_session/')
            ][1]
        )) AS app,
        try(coalesce(app ->> 'userId', app ->> 'user_id')) AS app_id,
        as_id(user_id) AS signed_in,
        coalesce(as_id(domain_userid), app_id) AS device,
        coalesce(as_id(domain_userid), signed_in, app_id) AS person
    FROM raw
    WHERE
        event_name = 'consent_preferences'
        OR CASE $source
            WHEN 'searches' THEN event_name = 'site_search'
            WHEN 'clicks' THEN event_name = 'ad_click'
            WHEN 'impressions' THEN event_name = 'ad_impression'
            WHEN 'identities' THEN as_id(user_id) IS NOT NULL
            ELSE event_name IN ('snowplow_ecommerce_action', 'add_to_cart', 'transaction_item')
        END
),

-- Consent is an event of its own. `allows` is NULL for other events, and while a choice is pending.
choices AS (
    SELECT
        *,
        try(coalesce(payload ->> 'eventType', payload ->> 'event_type')) AS choice,
        try((payload ->> '$.consentScopes[*]') || (payload ->> '$.consent_scopes[*]')) AS scopes,
        [regexp_replace(lower(s), '[^\pL\pN]', '', 'g') FOR s IN scopes] AS plain_scopes,
        CASE
            WHEN event_name <> 'consent_preferences' OR choice = 'pending' THEN NULL
            WHEN choice IN ('allow_selected', 'implicit_consent')
                THEN list_has_any(plain_scopes, $advertising)
            ELSE coalesce(choice = 'allow_all', FALSE)
        END AS allows
    FROM events
)

SELECT
    line,
    ts,
    geo_city AS location,
    event_name,
    payload,
    contexts,
    stored_products,
    stored_transactions,
    ti_orderid,
    ti_product,
    device,
    signed_in,
    person AS user_id,
    try(array_to_string(payload ->> '$.terms[*]', ' ')) AS query,
    try(coalesce(payload ->> 'bannerId', payload ->> 'banner_id')) AS ad_id,
    -- Neither the choice in force at the time, nor the user's last in the file, may be a refusal.
    coalesce(row_consent <> 'false', TRUE)
    AND coalesce(last_value(allows IGNORE NULLS) OVER (PARTITION BY person ORDER BY ts), TRUE)
    AND coalesce(arg_max(allows, ts) OVER (PARTITION BY person), TRUE) AS consent
FROM choices
QUALIFY event_name <> 'consent_preferences'
ORDER BY line
