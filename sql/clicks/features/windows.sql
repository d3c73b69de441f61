-- One row per search, with its session's window (`part`) and whether that session is in the sample.
-- A session that runs into the held-out window is all `test`, as its earlier searches are needed to score the
-- later ones. If only the visit around it may go on into that window, it is in no window: held-out searches
-- could still show that visit to be a robot's, and must not change what a model learns from.
SELECT
    *,  -- noqa: AM04
    CASE
        WHEN ended_at >= $test_from THEN 'test'
        WHEN visit_ended_at + to_minutes($gap_minutes) >= $test_from THEN NULL
        WHEN started_at >= $validation_from THEN 'validation'
        ELSE 'train'
    END AS part,
    CASE part WHEN 'train' THEN $train_share WHEN 'validation' THEN $validation_share END AS share,
    CASE
        WHEN share < 1 THEN md5_number_lower(user_id || epoch_ms(run_started_at)) / 2 ** 64 < share
        ELSE part IS NOT NULL
    END AS sampled
FROM searches
