import math

import numpy as np
import pytest
from scipy import stats

from benchmarks.experiments import OUTCOMES, promised, trials
from interest_tasks.audiences.experiments.inference import Stratum, detectable, effect


def stratum(treated, control):
    outcomes = np.array([*treated, *control], float)
    return Stratum(np.arange(len(outcomes)), np.arange(len(outcomes)) >= len(treated), outcomes)


@pytest.mark.parametrize("name", OUTCOMES)
def test_200_experiments_with_no_effect_claim_one_about_one_time_in_twenty(name):
    assert 2 <= sum(one.is_clear for one in trials(OUTCOMES[name], 1, 0.1, runs=200)) <= 16


@pytest.mark.parametrize("name", ["clicks", "revenue"])
def test_a_planted_lift_is_recovered_and_is_detected_as_often_as_was_promised(name):
    lift = promised(OUTCOMES[name], 0.3)
    found = trials(OUTCOMES[name], lift, 0.3, runs=200)
    assert np.median([one.lift.value for one in found]) == pytest.approx(lift, rel=0.04)
    assert np.mean([one.lift.low <= lift <= one.lift.high for one in found]) >= 0.92
    assert np.mean([one.is_clear for one in found]) == pytest.approx(0.8, abs=0.1)


def test_rare_single_purchases_get_the_exact_mid_p_interval():
    found = effect([stratum([1] * 30 + [0] * 89_970, [1] * 2 + [0] * 9_998)])
    assert found.lift.value == pytest.approx(30 / 9 / 2)
    assert found.incremental.value == pytest.approx(30 - 2 * 9)
    for lift, tail in [(found.lift.low, 0.025), (found.lift.high, 0.975)]:
        in_control = stats.binom(32, 1 / (1 + 9 * lift))
        assert in_control.cdf(1) + in_control.pmf(2) / 2 == pytest.approx(tail, abs=1e-3)


def test_one_huge_order_proves_nothing_on_either_side():
    usual = [20] * 10 + [0] * 90
    assert not effect([stratum([*usual * 9, 1e6], usual)]).is_clear
    assert not effect([stratum(usual * 9, [*usual, 1e6])]).is_clear


def test_a_side_with_nothing_still_bounds_the_lift():
    some, none = [1] * 50 + [0] * 50, [0] * 100
    up, down = effect([stratum(some, none)]), effect([stratum(none, some)])
    assert 1 < up.lift.low < up.lift.value == up.lift.high == math.inf
    assert 0 == down.lift.low == down.lift.value < down.lift.high < 1
    assert (up.incremental.value, down.incremental.value) == (50, -50)
    assert effect([stratum(none, none)]) is effect([stratum(some, [1, 0])]) is effect([]) is None
    assert effect([stratum([1] * 9, [1] * 9)]).lift.value == 1
    assert detectable(np.zeros(100), 100, 0.5) is None


def test_a_busy_season_with_a_smaller_control_share_is_no_lift():
    quiet, busy = stratum([1, 0] * 250, [1, 0] * 250), stratum([9, 7] * 450, [9, 7] * 50)
    found = effect([quiet, busy])
    assert found.lift.value == pytest.approx(1) and found.incremental.value == pytest.approx(0, abs=1e-6)
