import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import log_loss, roc_auc_score

from interest_tasks.clicks.artifacts import Tuning
from interest_tasks.clicks.models.calibration import Calibration, best_threshold
from interest_tasks.clicks.models.measures import calibration_curve, compare, measure

COUNTS = np.array([0.1, 0.1, 0.6, 0.6]), np.array([False, True, False, True]), np.array([9, 1, 7, 3])


def test_f1_is_the_harmonic_mean_of_precision_and_recall():
    found = measure("crf", Tuning(threshold=0.5, validation_log_loss=0), *COUNTS)
    assert (found.precision, found.recall, found.f1) == pytest.approx((0.3, 0.75, 3 / 7))


def test_counts_give_the_same_measures_as_a_row_for_each_search():
    found = measure("crf", Tuning(threshold=0.5, validation_log_loss=0), *COUNTS)
    probability, clicked = (np.repeat(column, COUNTS[2]) for column in COUNTS[:2])
    assert found.auc == pytest.approx(roc_auc_score(clicked, probability))
    assert found.log_loss == pytest.approx(log_loss(clicked, probability))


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
    assert compare("a", "b", np.ones(5), gains).p_value == pytest.approx(expected)
    assert compare("a", "b", np.full(5, 100), 100 * gains).p_value == pytest.approx(expected)
