-- One row a row of `recent_searches`, in order. A search with no id gets one here.
SELECT coalesce(search_id, hex(hash(user_hash, ts, query, location, page))) AS search_id
FROM recent_searches
