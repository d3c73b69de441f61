-- One row is a query or an ad keyword in which to look for labels.
SELECT query AS text FROM held_out_searches
UNION DISTINCT
SELECT keyword AS text FROM ad_keywords
