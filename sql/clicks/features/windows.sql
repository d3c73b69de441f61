-- One row per search, with its session's window and whether that session is in the sample.
-- A session that runs into the held-out window is all `test`, as its earlier searches are needed to score
-- the later. A visit that is merely still open then is not learnt from: that window could make it a robot's.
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
