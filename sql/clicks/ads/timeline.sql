-- One row per search on $days, each person's in order of time, with the ads that it showed.
-- `clicked` says what an ad drew in the end. Features read only what was known in time: the `known` flags say
-- what had happened when the person searched again, and the `counted` flags what had happened by midnight.
-- A visit that may go on into the held-out window is in no `part`: held-out searches could still show it to
-- be a robot's. `draw` is between 0 and 1, and samples the searches.
WITH ordered AS (
    SELECT
        *,
        row_number() OVER (ORDER BY bucket, user_id, ts, search_id) AS search,
        max(ts) OVER (PARTITION BY user_id, session_id) AS visit_ended_at,
        coalesce(lead(ts) OVER (PARTITION BY user_id ORDER BY ts, search_id), 'infinity') AS next_ts
    FROM people_searches
    WHERE list_contains($days::DATE[], ts::DATE)
),

pages AS (
    SELECT
        s.search,
        list_sort(list({
            'position': i.position,
            'ad_id': i.ad_id,
            'clicked': i.clicked,
            'known': i.ts <= s.next_ts,
            'known_click': i.clicked AND i.clicked_at < s.next_ts,
            'counted': i.ts::DATE <= s.ts::DATE,
            'counted_click': i.clicked AND i.clicked_at::DATE <= s.ts::DATE
        })) AS ads
    FROM ordered AS s
    INNER JOIN people_impressions AS i ON s.user_id = i.user_id AND s.search_id = i.search_id
    GROUP BY s.search
)

SELECT
    s.user_id,
    s.search_id,
    s.ts,
    s.query,
    s.page,
    CASE
        WHEN s.visit_ended_at + to_minutes($gap_minutes) >= $test_from THEN NULL
        WHEN s.ts >= $validation_from THEN 'validation'
        ELSE 'train'
    END AS part,
    (md5_number_lower(s.user_id || epoch_ms(s.ts)) / 2 ** 64)::FLOAT AS draw,
    coalesce(p.ads, []) AS ads
FROM ordered AS s
LEFT JOIN pages AS p ON s.search = p.search
ORDER BY s.search
