-- One row is a query that led a user to an item: that of the event's own search, or else of the user's search
-- in the $minutes before it. A site may keep one search id for a whole visit: then an event's own search
-- is the latest with that id before it or, if clocks disagree so that there is none, the first after it.
-- Items that have $people `voters` already are left out.
WITH by_id AS (
    SELECT
        people_events.user_id,
        people_events.ts,
        people_events.item_id,
        arg_min(
            people_searches.query,
            (
                people_searches.ts > people_events.ts,
                abs(epoch_us(people_searches.ts) - epoch_us(people_events.ts)),
                people_searches.query
            )
        ) AS query
    FROM people_events
    LEFT JOIN people_searches
        ON
            people_events.user_id = people_searches.user_id
            AND people_events.search_id = people_searches.search_id
    WHERE
        people_events.item_id NOT IN (
            SELECT voters.item_id FROM voters
            GROUP BY voters.item_id
            HAVING sum(voters.people) >= $people
        )
    GROUP BY people_events.user_id, people_events.ts, people_events.item_id, people_events.search_id
),

-- A tie in time would let the join choose either search.
moments AS (
    SELECT
        user_id,
        ts,
        min(query) AS query
    FROM people_searches
    GROUP BY user_id, ts
)

SELECT
    by_id.user_id,
    by_id.item_id,
    coalesce(by_id.query, moments.query) AS query,
    max(by_id.ts)::DATE AS day
FROM by_id
ASOF LEFT JOIN moments ON by_id.user_id = moments.user_id AND by_id.ts >= moments.ts
WHERE by_id.query IS NOT NULL OR by_id.ts <= moments.ts + to_minutes($minutes)
GROUP BY ALL
