-- One row a $source row of Snowplow's events: site_search, ad_impression and ad_click.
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
            nullif(unstruct_event_com_snowplowanalytics_snowplow_consent_preferences_1_0_0, '')
        ) AS payload,
        try(coalesce(
            nullif(contexts_com_snowplowanalytics_snowplow_client_session_1, '') ->> 0,
            nullif(contexts_com_snowplowanalytics_snowplow_client_session_1_0_2, '') ->> 0,
            nullif(contexts_com_snowplowanalytics_snowplow_client_session_1_0_1, '') ->> 0,
            [
                c ->> 'data' FOR c IN json_extract(contexts, '$.data[*]')
                IF contains(c ->> 'schema', '/client_session/')
            ][1]
        )) AS app,
        coalesce(as_id(domain_userid), as_id(user_id), try(coalesce(app ->> 'userId', app ->> 'user_id')))
            AS person
    FROM raw
    WHERE
        event_name = 'consent_preferences'
        OR event_name = CASE $source
            WHEN 'searches' THEN 'site_search'
            WHEN 'clicks' THEN 'ad_click'
            ELSE 'ad_impression'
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
