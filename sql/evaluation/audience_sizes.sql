-- One row is a label with members: how many, and how that differs from the previous version.
WITH members AS (
    SELECT
        user_id,
        label_id
    FROM scores
    WHERE member
)

SELECT
    coalesce(members.label_id, previous_members.label_id) AS label_id,
    count(members.user_id) AS members,
    count(*) - count(previous_members.user_id) AS members_gained,
    count(*) - count(members.user_id) AS members_lost
FROM members
FULL OUTER JOIN previous_members
    ON members.user_id = previous_members.user_id AND members.label_id = previous_members.label_id
GROUP BY ALL
