-- One row per search of the sessions that reach $first_day. A session that began the day before is kept
-- whole, because a search's features read the earlier searches of its session.
SELECT *  -- noqa: AM04
FROM searches
WHERE ended_at >= $first_day
