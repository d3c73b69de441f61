-- One row a $source row of an OpenSearch User Behavior Insights export (schema 1.3).
-- Queries have no action_name. The action lines of a bulk file have no timestamp, and are skipped.
SELECT
    line,
    consent,
    client_id AS user_id,
    "timestamp" AS ts,
    user_query AS query,
    query_id AS search_id,
    try(event_attributes ->> '$.object.object_id') AS ad_id,
    try(coalesce(event_attributes ->> '$.position.ordinal.index', event_attributes ->> '$.position.ordinal'))
        AS position,
    try(event_attributes ->> '$.object.description') AS keywords
FROM raw
WHERE
    CASE $source
        WHEN 'searches' THEN coalesce(action_name, '') = '' AND coalesce("timestamp", user_query) IS NOT NULL
        WHEN 'impressions' THEN action_name = 'impression'
        WHEN 'clicks' THEN action_name IN ('click', 'click_through')
        WHEN 'ads' THEN action_name IN ('impression', 'click', 'click_through') AND keywords IS NOT NULL
    END
