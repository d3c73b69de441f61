-- One row is a user who searched or was shown an ad in the held-out window, newcomers included.
SELECT user_id FROM held_out_searches
UNION DISTINCT
SELECT user_id FROM ad_events
