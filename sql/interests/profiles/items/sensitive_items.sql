-- One row is an item that at least $share of its people reached by a sensitive query.
-- $doubt more people are counted, so that one person's search does not hide a sofa from everyone.
SELECT all_leads.item_id
FROM all_leads
LEFT JOIN sensitive_queries ON all_leads.query = sensitive_queries.query
GROUP BY all_leads.item_id
HAVING
    count(DISTINCT all_leads.user_id) FILTER (WHERE sensitive_queries.query IS NOT NULL)
    >= $share * (count(DISTINCT all_leads.user_id) + $doubt)
