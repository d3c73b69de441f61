import numpy as np

from interest_tasks.interests.keywords import match
from interest_tasks.interests.labels import persistence
from tests.interests.searches import histories


def test_a_label_is_lasting_when_people_come_back_weeks_later():
    rng = np.random.default_rng(0)
    searches = []
    for user in range(200):
        start = rng.integers(0, 50)
        searches += [(user, int(day), [2]) for day in rng.integers(0, 63, 30)]
        if user % 4 == 0:
            searches += [(user, int(day), [0]) for day in rng.integers(0, 63, 6)]
        if user % 4 == 1:
            searches += [(user, int(day), [1]) for day in rng.integers(start, start + 12, 6)]
    h = histories(searches, 3)
    lasting, passing = persistence.persistence(h, match(h.offsets, h.terms, [[(0,)], [(1,)]]))
    assert lasting > 0.8
    assert passing < 0.2
