-- One row is one active user in one label's ranking: the members by score, then the runners-up by score.
-- A ranking is $depth times its members, or $shortest users, rounded up to a whole band of scores: finding
-- that floor from a histogram spares sorting the weak scores, which are most of the rows.
-- `age` counts the days since the user's last evidence, and is $never where that has no date.
WITH scored AS NOT MATERIALIZED (
    SELECT
        scores.*,
        numbered_users.user_number,
        floor(sqrt(scores.score) * 1000)::INT AS band
    FROM scores
    INNER JOIN numbered_users ON scores.user_id = numbered_users.user_id
    WHERE numbered_users.active
),

bands AS (
    SELECT
        label_id,
        band,
        sum(count(*)) OVER (PARTITION BY label_id ORDER BY band DESC) - count(*) AS better,
        sum(count_if(member)) OVER (PARTITION BY label_id) AS members
    FROM scored
    GROUP BY label_id, band
),

floors AS (
    SELECT
        label_id,
        min(band) AS band
    FROM bands
    WHERE better < greatest($depth * members, $shortest)
    GROUP BY label_id
)

SELECT
    scored.user_id,
    scored.user_number,
    scored.label_id,
    scored.member,
    least(coalesce($today::DATE - scored.last_seen, $never), $never)::SMALLINT AS age
FROM scored
INNER JOIN floors ON scored.label_id = floors.label_id
WHERE scored.member OR scored.band >= floors.band
ORDER BY scored.label_id ASC, scored.member DESC, scored.score DESC, scored.user_number ASC
