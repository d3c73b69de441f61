-- One row is a user who searched for a label in the held-out window.
SELECT DISTINCT
    held_out_searches.user_id,
    text_labels.label_id
FROM held_out_searches
INNER JOIN text_labels ON held_out_searches.query = text_labels.text
