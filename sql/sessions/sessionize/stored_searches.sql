-- One row a recent search or keystroke that is stored under its visit's day, in the order of the files.
SELECT
    number,
    session_id,
    open_on,
    all_day,
    is_keystroke
FROM placed
WHERE is_stored
ORDER BY step
