-- One row is a query, an ad keyword or an item's text in which to look for labels.
SELECT query AS text FROM held_out_searches
UNION DISTINCT
SELECT keyword AS text FROM ad_keywords
UNION DISTINCT
SELECT text FROM item_texts
