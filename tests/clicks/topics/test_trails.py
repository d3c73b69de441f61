from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from interest_tasks.clicks.topics.trails import coherent_trails

CATEGORIES = ["a", "b", "c"]
PATHS = st.lists(st.sampled_from(CATEGORIES), min_size=1, max_size=3).map(tuple)


def test_an_ambiguous_ad_takes_the_sense_of_its_neighbours():
    jaguar = [("Autos", "Makes"), ("Pets", "Cats")]
    trails = coherent_trails([jaguar, [], [("Autos", "Parts")]], ["Autos", "Pets"])
    assert [list(counts) for counts in trails] == [[0.5, 0.5], [0.5, 0.5], [2, 0]]


@given(st.lists(st.lists(PATHS, min_size=1, max_size=2, unique=True), min_size=1, max_size=6))
def test_the_best_trail_is_the_one_that_trying_them_all_finds(ads):
    weights = {
        tuple(sorted(trail)): sum(
            a[:n] == b[:n] for a, b in combinations(trail, 2) for n in range(1, min(len(a), len(b)) + 1)
        )
        for trail in product(*ads)
    }
    best = [trail for trail, weight in weights.items() if weight == max(weights.values())]
    counts = np.array([[sum(path[0] == name for path in trail) for name in CATEGORIES] for trail in best])
    found = list(coherent_trails(ads, CATEGORIES))[-1]
    assert found.sum() == pytest.approx(len(ads))
    assert (counts.min(axis=0) <= found).all() and (found <= counts.max(axis=0)).all()


def test_two_thousand_ambiguous_clicks_find_their_common_sense():
    ads = [[("a", "x"), ("b", str(n % 50)), ("c", str(n % 70))] for n in range(2000)]
    assert list(list(coherent_trails(ads, CATEGORIES))[-1]) == [2000, 0, 0]
