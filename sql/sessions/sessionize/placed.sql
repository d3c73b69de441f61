-- One row a recent search, with its session.
SELECT
    runs.number,
    runs.visit,
    runs.step,
    runs.ts,
    session_spans.session_id,
    session_spans.open_on,
    session_spans.all_day,
    session_spans.is_stored,
    runs.number IN (SELECT keystrokes.number FROM keystrokes) AS is_keystroke
FROM runs
INNER JOIN session_spans
    ON runs.run = session_spans.run AND runs.ts BETWEEN session_spans.from_ts AND session_spans.to_ts
