-- One row is a kind of event that the log has.
SELECT DISTINCT event
FROM people_events
ORDER BY event
