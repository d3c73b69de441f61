-- One row a recent impression, clicked if it says so or if a click is for it.
-- noqa: disable=AM04
SELECT
    recent.* REPLACE (recent.clicked OR first_clicks.clicked_at IS NOT NULL AS clicked),
    coalesce(first_clicks.clicked_at, CASE WHEN recent.clicked THEN recent.ts END) AS clicked_at
FROM recent
LEFT JOIN first_clicks
    ON
        recent.day = first_clicks.day AND recent.user_id = first_clicks.user_id
        AND recent.ts = first_clicks.ts AND recent.ad_id = first_clicks.ad_id
        AND recent.search_id IS NOT DISTINCT FROM first_clicks.search_id
        AND recent.position IS NOT DISTINCT FROM first_clicks.position
        AND recent.clicked = first_clicks.clicked
