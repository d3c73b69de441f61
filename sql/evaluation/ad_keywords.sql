-- One row is one keyword of an ad that was shown. Keywords are matched one by one, so no phrase spans two.
WITH listed AS (
    SELECT
        ad_id,
        unnest(regexp_split_to_array(keywords, '[,;|，、]')) AS entry
    FROM ads
    WHERE ad_id IN (SELECT ad_events.ad_id FROM ad_events)
)

SELECT DISTINCT
    ad_id,
    lower(trim(entry)) AS keyword
FROM listed
WHERE trim(entry) != ''
