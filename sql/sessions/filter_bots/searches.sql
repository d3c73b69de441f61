-- One row a search of a batch of days, with the keys that the rules go by. Each day is judged apart.
-- `visitor` stands for a user on a day. `stay` stands for a session on a day, as one that is open at midnight
-- is stored under two. These hashes are for joins, and are not stored.
-- noqa: disable=AM04
SELECT
    *,
    hash(day, user_id) AS visitor,
    hash(day, session_id) AS stay,
    hash(query) AS query_hash
FROM stored_searches
