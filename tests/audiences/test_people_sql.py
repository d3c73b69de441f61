"""The queries that turn a person's key into what is shown or sent."""

from datetime import date

import pytest

from tests.sql_rows import rows

LINKED = {
    "devices(user_id, key)": """
        ('desk', 'desk'), ('phone', 'desk'), ('unlinked', 'unlinked'), ('tablet', 'tablet'), ('tv', 'tv')""",
    "links(user_id, key, person_id, email)": """
        ('desk', 'desk', 'ann', 'own'), ('phone', 'desk', 'ann', 'own'), ('ann', 'desk', 'ann', 'work'),
        ('tablet', 'tablet', NULL, 'shared'), ('control', 'control', 'bob', 'shared'),
        ('bob', 'control', 'bob', 'bobs'), ('tv', 'tv', 'erased person', 'erased address')""",
}


@pytest.mark.parametrize(
    ("ids", "expected"),
    [
        ("user_id", [("desk", None), ("phone", None), ("tablet", None), ("tv", None), ("unlinked", None)]),
        ("person_id", [("ann", None)]),
        ("email", [("ann", "work"), ("desk", "own")]),
    ],
)
def test_a_members_ids_are_sent_once_unless_suppressed_or_shared_with_someone_else(ids, expected):
    assert rows("audiences/export/as_sent", LINKED, ids=ids) == expected


def test_active_users_has_every_device_of_an_active_person_and_no_person_id():
    tables = {
        "published.users(user_id, active)": "('desk', true), ('unlinked', true), ('idle', false)",
        "published.links(user_id, key, is_device)": """
            ('desk', 'desk', true), ('phone', 'desk', true), ('ann', 'desk', false), ('idle', 'idle', true)""",
    }
    assert rows("views/active_users", tables) == [
        ("desk", "desk"),
        ("phone", "desk"),
        ("unlinked", "unlinked"),
    ]


def test_a_user_with_no_profile_was_never_seen():
    users = {"users(user_id, last_seen)": "('007', DATE '2006-03-01'), ('7', DATE '2006-03-02')"}
    assert rows("audiences/browse/user_last_seen", users, user_id="007") == [(date(2006, 3, 1),)]
    assert rows("audiences/browse/user_last_seen", users, user_id="07") == []
