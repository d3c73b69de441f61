import numpy as np
import pytest

from interest_tasks.clicks.models.calibration import Calibration

Y = np.arange(10_000) < 100
"""A click rate of 1%, with a standard error of 0.1%."""


@pytest.mark.parametrize(("rate", "expected"), [(0.0105, 0.0105), (0.03, 0.011), (0.001, 0.009)])
def test_the_click_rate_is_drawn_towards_the_logs_by_a_standard_error_at_most(rate, expected):
    scores = np.zeros(len(Y))
    calibration = Calibration.fit(scores, Y).drawn_towards(rate, Y)
    assert calibration.probabilities(scores).mean() == pytest.approx(expected, rel=0.001)
