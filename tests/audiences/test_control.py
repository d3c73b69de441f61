"""sql/audiences/control.sql, through each of the queries that use it."""

from hashlib import md5

import pytest

from tests.sql_rows import rows

PEOPLE = [f"u{n}" for n in range(40)]
NUMBERED = ", ".join(f"('{person}', {n})" for n, person in enumerate(PEOPLE))


def held_back(share):
    """The draw that every version has made. Running experiments depend on it."""
    draws = {one: int.from_bytes(md5(f"golf/{one}".encode()).digest()[8:], "little") for one in PEOPLE}
    return {one for one, draw in draws.items() if draw % 1_000_000 < share * 1_000_000}


@pytest.mark.parametrize("share", [0.0, 0.3])
def test_estimates_exports_and_experiments_hold_back_the_same_people_as_ever(share):
    group = {"segment_id": "golf", "control_share": share}
    estimated = rows(
        "audiences/activity/control_group", {"activity(user_id, user_number)": NUMBERED}, **group
    )
    tables = {
        "published_users(user_id, user_number)": NUMBERED,
        "chosen(user_id, user_number)": NUMBERED,
        "links(user_id, key, is_device)": "('phone', 'phone', true)",
        "entries(segment_id, user_id, entered, exported_at)": ", ".join(
            f"('golf', '{person}', 1, 1)" for person in PEOPLE
        ),
        "phases(segment_id, phase, share, first_day, last_day, exported_at)": f"('golf', 0, {share}, 1, 9, 1)",
    }
    exported = rows("audiences/export/members", tables, "key", **group, control=True)
    sides = rows("audiences/experiments/sides", tables, "user_id, is_control")
    assert bool(held_back(share)) == bool(share)
    assert {PEOPLE[number] for (number,) in estimated} == held_back(share)
    assert {person for (person,) in exported} == held_back(share)
    assert {person for person, is_control in sides if is_control} == held_back(share)
