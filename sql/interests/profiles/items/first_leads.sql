-- One row is one of a shard's `all_leads`, from at most $people people an item, less the `voters` that
-- earlier shards gave it. They are chosen by bucket and then by hash, so any number of shards agree.
WITH earlier AS (
    SELECT
        item_id,
        sum(people) AS people
    FROM voters
    GROUP BY item_id
)

SELECT
    all_leads.user_id,
    all_leads.item_id,
    all_leads.query,
    all_leads.day
FROM all_leads
LEFT JOIN earlier ON all_leads.item_id = earlier.item_id
QUALIFY
    dense_rank() OVER (
        PARTITION BY all_leads.item_id
        ORDER BY
            md5_number_lower(all_leads.user_id) % 1024, md5_number_lower(all_leads.user_id), all_leads.user_id
    ) <= $people - coalesce(earlier.people, 0)
