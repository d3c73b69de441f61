import numpy as np
import pytest
from scipy import sparse

from interest_tasks.clicks.models.selection import f_score, information_gain

Y = np.array([True, True, False, False])


def test_f_score_is_the_spread_between_classes_over_the_spread_within():
    x = sparse.csr_array([[1.0, 1], [0.5, 0], [0.5, 1], [0, 0]])
    assert f_score(x, Y) == pytest.approx([0.5, 0])


def test_information_gain_is_the_entropy_that_a_column_removes():
    x = sparse.csr_array([[1.0, 1, 1], [1, 0, 0.5], [0, 1, 0.5], [0, 0, 0]])
    assert information_gain(x, Y) == pytest.approx([np.log(2), 0, np.log(2) / 2])
