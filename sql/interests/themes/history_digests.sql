-- One row is a user, with a number that changes when their history does. Hashing is slow, so the
-- number is NULL unless it is $wanted.
-- It is stored, so it is not made with hash(), which may differ between DuckDB's versions.
SELECT
    user_id,
    bucket,
    count(*) AS searches,
    (
        sum(CASE WHEN $wanted THEN md5_number_lower(concat_ws(' ', session_id, epoch_us(ts), query)) END)
        % 9223372036854775807
    )::BIGINT AS digest
FROM people_searches
GROUP BY user_id, bucket
