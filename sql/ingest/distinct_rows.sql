-- One row an event, however many times it was delivered.
SELECT DISTINCT * FROM delivered  -- noqa: AM04
