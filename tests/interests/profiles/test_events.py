"""How events become evidence, on literal rows."""

import numpy as np
import pytest

from interest_tasks.interests.label import Label
from interest_tasks.interests.profiles import events
from interest_tasks.interests.profiles.evidence import Affinities
from interest_tasks.storage import database

SOFA = [Label("L0123456789", "sofa", ["sofa"], ["sofa"])]
SEARCHED = Affinities(*map(np.array, ([0], [0], np.float32([0.3]), [False], [5], [5])))


@pytest.fixture
def run():
    with database.connect() as con:

        def run(name, tables, **parameters):
            for table, (columns, values) in tables.items():
                con.execute(f"CREATE OR REPLACE VIEW {table} AS FROM (VALUES {values}) AS t({columns})")
            return sorted(database.query(con, f"interests/{name}", **parameters).fetchall(), key=str)

        yield run


def opened(on_topic=1, share=1.0, wanted=False, age=5):
    return events.Opened(*(np.array([one]) for one in (0, 0, 0.3, on_topic, share, wanted, age, age)))


@pytest.mark.parametrize(
    ("searched", "items", "member"),
    [
        (events.NO_SEARCHES, opened(), False),
        (events.NO_SEARCHES, opened(wanted=True, share=0.001), True),
        (events.NO_SEARCHES, opened(on_topic=2), True),
        (events.NO_SEARCHES, opened(on_topic=2, share=0.001), False),
        (SEARCHED, opened(), False),
        (SEARCHED, opened(age=2), True),
        (SEARCHED, opened(on_topic=0, share=0, age=-1), False),
    ],
)
def test_a_cart_makes_a_member_and_a_view_needs_more(searched, items, member):
    assert events.combine(searched, items, SOFA).member.tolist() == [member]


def test_events_raise_a_score_and_bring_its_date_forward():
    found = events.combine(SEARCHED, opened(age=2), SOFA)
    assert found.score[0] > max(0.3, events.combine(events.NO_SEARCHES, opened(age=2), SOFA).score[0])
    assert (found.latest[0], found.earliest[0]) == (2, 5)


def test_each_person_has_one_vote_on_what_an_item_is_about(run):
    leads = [("a", "portal", query) for query in ("sofa", "couch")] + [(u, "portal", "news") for u in "bc"]
    leads += [(user, "shop", "sofa") for user in "abcde"] + [("a", "own", "sofa")]
    tables = {
        "leads": ("user_id, item_id, query, day", ", ".join(f"{(*row, 1)}" for row in leads)),
        "query_verdicts": (
            "query, label_id, strength, on_topic",
            "('sofa', 'L', 1, true), ('couch', 'L', 1, true)",
        ),
    }
    bars = {"share": 0.5, "least_people": 2, "common": 5, "most_people": 5, "faintest": 0.02}
    assert run("profiles/items/lead_verdicts", tables, **bars) == [
        ("own", "L", 0.5, pytest.approx((1 / 5) ** 0.5), False, True, "a"),
        ("portal", "L", 0.25, pytest.approx((3 / 5) ** 0.5), False, False, "c"),
        ("shop", "L", pytest.approx(5 / 6), 1, True, True, None),
    ]


def test_one_sensitive_search_does_not_hide_an_item_but_a_third_of_them_do(run):
    leads = "('a', 'sofa', 'hiv'), ('a', 'pills', 'hiv'), ('b', 'pills', 'hiv'), ('c', 'pills', 'pills')"
    tables = {"all_leads": ("user_id, item_id, query", leads), "sensitive_queries": ("query", "('hiv')")}
    assert run("profiles/items/sensitive_items", tables, share=1 / 3, doubt=3) == [("pills",)]


def test_a_category_counts_the_people_who_opened_anything_under_it(run):
    tables = {
        "items": ("item_id, category", "(1, 'Home/Sofas'), (2, 'Home/Rugs'), (3, NULL)"),
        "people_events": ("user_id, item_id", "('a', 1), ('a', 1), ('a', 2), ('b', 2)"),
    }
    assert run("labels/categories", tables) == [
        ("Home", "Home", None, 2),
        ("Home/Rugs", "Rugs", "Home", 2),
        ("Home/Sofas", "Sofas", "Home", 1),
    ]
