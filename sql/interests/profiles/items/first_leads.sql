-- One row is one of `all_leads`, from at most $people people an item. They are chosen by hash, so choosing in
-- each shard and then again among those gives the same rows as choosing once.
SELECT
    user_id,
    item_id,
    query,
    day
FROM all_leads
QUALIFY dense_rank() OVER (PARTITION BY item_id ORDER BY md5_number_lower(user_id), user_id) <= $people
