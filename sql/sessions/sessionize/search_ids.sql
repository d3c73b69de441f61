-- One row a recent search, in the same order. A search with no id gets one here.
-- The id is stored, so it comes from MD5: DuckDB's own `hash` may change between versions.
SELECT
    coalesce(
        search_id,
        hex(xor(user_hash, md5_number_lower(concat(epoch_us(ts), ',', page, ',', location, chr(31), query))))
    ) AS search_id
FROM recent_searches
