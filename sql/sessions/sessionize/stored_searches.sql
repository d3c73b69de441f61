-- One row a recent search or keystroke that is stored under the day.
SELECT
    number,
    session_id,
    open_on,
    all_day,
    is_keystroke
FROM placed
WHERE is_stored
