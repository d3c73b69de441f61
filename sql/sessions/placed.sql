-- One row a recent search, with its session.
SELECT
    runs.number,
    runs.user_hash,
    runs.ts,
    pieces.session_id,
    pieces.open_on,
    pieces.all_day,
    pieces.is_stored,
    runs.number IN (SELECT keystrokes.number FROM keystrokes) AS is_keystroke
FROM runs
INNER JOIN pieces ON runs.run = pieces.run AND runs.ts BETWEEN pieces.from_ts AND pieces.to_ts
