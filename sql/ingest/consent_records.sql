-- One row an event in `holders`, in the same order: its columns as one JSON object, in lower case.
-- `context` is cut down to its consent, so that few records differ. If its JSON is broken, and so may
-- hide a refusal, it gets Segment's record for "nothing allowed".
WITH whole AS (
    SELECT lower(to_json(holders)) AS record FROM holders
),

split AS (
    SELECT
        record,
        record ->> 'context' AS context
    FROM whole
)

SELECT
    json_merge_patch(record, json_object(
        'context',
        CASE WHEN prefix(context, '{') AND contains(context, 'consent') THEN coalesce(
            try(json_object(
                'consent', context -> 'consent',
                'consentmanagement', coalesce(context -> 'consentmanagement', context -> 'consent_management')
            )),
            '{"consent": {"categorypreferences": {}}}'
        ) END
    ))::VARCHAR AS record
FROM split
