-- One row a recent search that is stored under the day.
SELECT
    number,
    session_id,
    open_on,
    all_day
FROM placed
WHERE is_stored
