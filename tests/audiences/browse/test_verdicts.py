from types import SimpleNamespace as Fake

import pytest

from interest_tasks.audiences.browse.verdicts import ads_for, interest_lift, verdict
from interest_tasks.evaluation.intervals import Interval

UP, UNCLEAR, DOWN = Interval(1.5, 1.2, 1.9), Interval(3.1, 0.8, 5), Interval(0.5, 0.3, 0.8)


@pytest.mark.parametrize(
    ("users", "clicks", "interest", "caution", "grade", "says"),
    [
        (99, UP, UP, None, "too small", "Fewer than 100"),
        (100, UP, None, None, "clicks", "50% higher than that of everyone who saw the same ads"),
        (100, UP, UP, "no lift overall", "interest", "1.5 times as likely as the average user"),
        (100, UP, None, "no lift overall", "reach", "has not been shown for the audiences as a whole"),
        (100, UNCLEAR, UP, None, "interest", "no higher click rate is claimed"),
        (100, UNCLEAR, UNCLEAR, None, "reach", "could not be told from"),
        (100, None, None, None, "reach", "Too few people saw or clicked ads for golf"),
        (100, DOWN, UP, None, "worse", "50% lower"),
    ],
)
def test_a_verdict_claims_only_what_its_evidence_shows(users, clicks, interest, caution, grade, says):
    settings = Fake(audiences=Fake(min_size=100))
    published = Fake(ws=Fake(settings=settings), today=Fake(facts=Fake(has_ads=True)), caution=caution)
    found = verdict(published, users, "ads for golf", clicks, interest)
    assert (found.grade, says in str(found)) == (grade, True)
    assert ("higher than" in str(found)) == (grade == "clicks")
    assert "3.1" not in str(found)


def test_interest_is_against_all_known_users_and_needs_five_who_searched():
    assert interest_lift(100, 40, 1000, 100).value == pytest.approx(4)
    assert interest_lift(100, 4, 1000, 10) is None


def test_ads_are_named_in_a_bounded_phrase():
    assert [ads_for(list(x)) for x in ("a", "abc", "abcdef")] == [
        "ads for a",
        "ads for a, b or c",
        "ads for its 6 topics",
    ]
