-- One row is a user who searched, was shown an ad or had an event in the held-out window, newcomers included.
SELECT user_id FROM held_out_searches
UNION DISTINCT
SELECT user_id FROM ad_events
UNION DISTINCT
SELECT user_id FROM held_out_events
