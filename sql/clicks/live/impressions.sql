-- One row per impression of one user: the stored ones, then those of the live session in `given`.
SELECT
    user_id,
    search_id,
    ts,
    ad_id,
    position,
    clicked,
    clicked_at
FROM people_impressions
WHERE user_id = $user_id
UNION ALL
SELECT
    $user_id AS user_id,
    format('live-{:09d}', given.step) AS search_id,
    given.ts,
    shown.ad.ad_id,
    shown.ad.position,
    shown.ad.clicked,
    given.ts AS clicked_at
FROM given, unnest(given.ads) AS shown (ad)
