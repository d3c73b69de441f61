from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

from interest_tasks import pipeline
from interest_tasks.interests.profiles import evidence
from interest_tasks.storage.workspace import Workspace
from tests.interests.searches import THEMES, Log, histories, label
from tests.workspaces import rows

TODAY = 100
BUSY = [(age, "laptop") for age in range(30)]


@pytest.fixture(scope="module")
def judge():
    return Log(THEMES).judge(label("dog", advertiser=False))


def affinity(judge, searches):
    """Of one user, from (age in days, query)."""
    searches = sorted(searches, reverse=True)
    block = histories([(0, TODAY - age, []) for age, _ in searches], 1)
    found = evidence.weigh(judge, block, pa.array([query for _, query in searches]), TODAY)
    return evidence.affinities(found, block, TODAY)


@pytest.mark.parametrize(
    ("searches", "member"),
    [
        ([(20, "dog food")], True),
        ([*BUSY, (3, "dog collar")], False),
        ([*BUSY, (3, "dog breeds"), (3, "dog collar")], False),
        ([*BUSY, (59, "dog food")], False),
        ([*BUSY, (3, "dog breeds"), (59, "dog collar")], True),
        ([*BUSY, (3, "dog breeds"), (60, "dog collar")], False),
    ],
    ids=[
        "one-search shopper",
        "in passing",
        "twice in a day",
        "a common query",
        "on two days",
        "one day has expired",
    ],
)
def test_a_light_user_needs_one_on_topic_day_and_a_heavy_one_two(judge, searches, member):
    assert affinity(judge, searches).member.tolist() == [member]


@pytest.mark.parametrize(
    ("on_topic", "strength", "member"),
    [
        ([True, False, False], [0.8, 0.6, 0.6], True),
        ([True, False, False], [0.8, 0.3, 0.3], False),
        ([True, False, False], [2.5, 0, 0], True),
        ([False, False, False], [5, 5, 5], False),
    ],
)
def test_near_misses_or_a_popular_query_make_up_the_second_day_but_not_the_first(on_topic, strength, member):
    block = histories([(0, TODAY - age, []) for age in range(30)], 1)
    found = evidence.Evidence(
        np.arange(3), np.zeros(3, int), np.array(on_topic), np.ones(3), np.array(strength)
    )
    assert evidence.affinities(found, block, TODAY).member.tolist() == [member]


def test_a_found_label_has_the_same_members_when_an_advertiser_takes_it_over(judge):
    taken = Log(THEMES).judge(label("dog", exclusions=["hotel"]))
    for searches in ([(3, "dog food")], [(3, "dog collar")], [(3, "puppy"), (9, "puppy")]):
        assert affinity(judge, BUSY + searches).member == affinity(taken, BUSY + searches).member


def test_expired_evidence_leaves_nothing(judge):
    assert len(affinity(judge, [(60, "dog food")]).user) == 0


def test_more_days_and_later_days_score_higher(judge):
    scores = [affinity(judge, [(age, "dog food") for age in ages]).score[0] for ages in ([40], [5], [5, 40])]
    assert np.all(np.diff([0, *scores, 1]) > 0)


def test_the_first_and_last_on_topic_days_are_kept(judge):
    found = affinity(judge, [*BUSY, (7, "dog food"), (41, "dog collar")])
    assert (found.latest.tolist(), found.earliest.tolist()) == ([7], [41])


@pytest.mark.slow
def test_members_have_the_interest_even_if_they_never_typed_the_label(workspace, small_log, encoder):
    ws = Workspace.open(workspace.root, [f"labels.encoder={encoder.model.parent}"])
    pipeline.run(ws, force=True)
    truth = Path(small_log["searches"]).parent / "truth" / "user_interests.parquet"
    [(precision, silent)] = rows(
        ws,
        f"""SELECT avg((interest IS NOT NULL)::INT), avg((NOT types_label)::INT)
        FROM profiles LEFT JOIN '{truth}' AS t ON t.user_id = profiles.user_id AND interest = label
        WHERE label IN (SELECT interest FROM '{truth}')""",
    )
    assert precision > 0.6
    assert silent > 0.12
