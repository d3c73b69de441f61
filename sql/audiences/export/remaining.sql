-- One row is a member of a segment's last delivery who is neither leaving nor suppressed.
SELECT
    sent.user_id,
    sent.email
FROM sent
ANTI JOIN leaving ON sent.user_id = leaving.user_id
WHERE NOT (is_suppressed(sent.user_id) OR is_suppressed(sent.email))
