import numpy as np
import pytest

from interest_tasks.clicks.topics.smoothing import smoothed_history

EVEN = np.array([0.5, 0.5])


def test_history_is_the_normalised_product_of_smoothed_earlier_rows():
    weights = np.array([[1, 0], [0, 0], [0.5, 0.5], [0, 1], [0, 1], [1, 0]])
    found = smoothed_history(weights, np.array([1, 2, 3, 4, 5, 1]), EVEN)
    assert found == pytest.approx(np.array([[0, 0], *[[0.95, 0.05]] * 3, [0.5, 0.5], [0, 0]]))


def test_a_product_of_five_thousand_rows_does_not_underflow():
    found = smoothed_history(np.tile([0.4, 0.6], (5000, 1)), np.arange(1, 5001), EVEN)
    assert found[-1] == pytest.approx([0, 1])
