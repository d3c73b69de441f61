-- One row a recent search that was logged on the way to a later one, by a box that searches as people type.
--
-- Rows that follow each other closely form a spell. The longer the pause, the more alike their texts must
-- be. If enough of a spell's steps only add or delete letters, it is typing, and all its rows but the
-- last are keystrokes.
WITH quick AS (
    SELECT run
    FROM runs
    WHERE pause <= 3 AND $fold
),

texts AS (
    SELECT
        runs.number,
        runs.run,
        epoch_us(runs.ts) AS moment,
        recent_searches.page,
        recent_searches.query,
        recent_searches.search_id,
        recent_searches.location,
        -- Cut, because comparing two texts costs the product of their lengths.
        left(lower(trim(recent_searches.query)), 200) AS text
    FROM runs
    INNER JOIN recent_searches ON runs.number = recent_searches.number
    WHERE runs.run IN (SELECT quick.run FROM quick)
),

-- Within one tick of the clock the true order is lost. Text mostly grows, so the shortest is put first.
steps AS (
    SELECT
        number,
        run,
        moment,
        page,
        text,
        row_number() OVER in_order AS step,
        lag(text) OVER in_order AS earlier,
        (moment - lag(moment) OVER in_order) / 1e6 AS pause
    FROM texts
    WINDOW in_order AS (PARTITION BY run ORDER BY moment, strlen(text), search_id, query, page, location)
),

compared AS (
    SELECT
        *,
        strlen(text) - strlen(earlier) AS added,
        -- How much of the shorter text is missing from the longer.
        CASE
            WHEN pause > 10 THEN NULL
            WHEN starts_with(text, earlier) OR starts_with(earlier, text) THEN 0
            -- A Korean key reshapes the last syllable, and may begin the next: 자, 잦, 자저.
            WHEN
                regexp_matches(earlier, '\p{Hangul}$') AND starts_with(text, left(earlier, -1))
                AND length(text) - length(earlier) IN (0, 1)
                THEN 0
            ELSE levenshtein(text, earlier) - abs(added)
        END AS changed
    FROM steps
),

linked AS (
    SELECT
        number,
        run,
        step,
        moment,
        CASE
            WHEN page > 1 THEN FALSE
            WHEN pause <= 1 THEN TRUE  -- Too soon to have read any results.
            WHEN pause <= 3 THEN changed = 0 OR (changed <= 3 AND added >= -3)  -- A correction.
            WHEN pause <= 10 THEN added >= 0 AND changed <= strlen(earlier) / 4  -- Enter, or a suggestion.
            ELSE FALSE
        END AS continues,
        -- Whole words added or removed prove nothing: that is also how a search is refined.
        continues AND pause <= 3 AND changed = 0 AND text <> earlier
        AND NOT starts_with(text, earlier || ' ') AND NOT starts_with(earlier, text || ' ') AS is_typed
    FROM compared
),

spells AS (
    SELECT
        *,
        max(CASE WHEN NOT continues THEN step END) OVER (PARTITION BY run ORDER BY step) AS first_step
    FROM linked
)

SELECT number
FROM spells
WINDOW spell AS (PARTITION BY run, first_step)
QUALIFY
    step < max(step) OVER spell
    AND 4 * count_if(is_typed) OVER spell >= count(*) OVER spell - 1
    -- Times that are all round may come from a clock that hides the pauses, so they need more proof.
    AND count_if(is_typed) OVER spell >= CASE WHEN max(moment % 10000000) OVER spell = 0 THEN 3 ELSE 1 END
