import numpy as np
import pytest
from scipy import stats

from interest_tasks.clicks.models.calibration import Calibration, best_threshold
from interest_tasks.clicks.models.measures import calibration_curve, measure, significance

COUNTS = np.array([0.1, 0.1, 0.6, 0.6]), np.array([False, True, False, True]), np.array([9, 1, 7, 3])


def test_f1_is_the_harmonic_mean_of_precision_and_recall():
    found = measure(*COUNTS, threshold=0.5)
    assert (found["precision"], found["recall"], found["f1"]) == pytest.approx((0.3, 0.75, 3 / 7))
    assert found["auc"] == pytest.approx((3 * 9 + (9 + 21) / 2) / 64)
    assert found["log_loss"] == pytest.approx(-np.log([0.9, 0.1, 0.4, 0.6]) @ COUNTS[2] / 20)


def test_calibration_never_parts_searches_with_one_probability():
    assert calibration_curve(*COUNTS) == pytest.approx(np.array([[0.1, 0.6], [0.1, 0.3]]))


def test_calibration_restores_the_click_rate_of_inflated_scores():
    random = np.random.default_rng(0)
    chances = random.beta(1, 20, 20_000)
    y, scores = random.random(20_000) < chances, 3 * np.log(chances / (1 - chances)) + 5
    assert Calibration.fit(scores, y).probabilities(scores) == pytest.approx(chances, abs=0.03)


def test_the_threshold_gives_the_best_f1_and_a_guess_picks_the_majority():
    y = np.array([False, False, True, False, True])
    assert best_threshold(np.array([0.1, 0.2, 0.3, 0.4, 0.5]), y) == 0.3
    assert best_threshold(np.full(5, 0.4), y) == 0.5


def test_a_user_who_repeats_a_search_adds_no_significance():
    gains = np.array([0.3, -0.1, 0.2, 0.4, 0.0])
    expected = stats.ttest_1samp(gains, 0).pvalue
    assert significance(np.ones(5), gains)["p_value"] == pytest.approx(expected)
    assert significance(np.full(5, 100), 100 * gains)["p_value"] == pytest.approx(expected)
