import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from interest_tasks.evaluation import intervals
from interest_tasks.evaluation.intervals import Tally


def test_click_probability_has_wilsons_interval():
    found = intervals.click_probability(Tally.of([3] * 40, [2] * 7 + [0] * 33))
    assert found == pytest.approx((7 / 40, *stats.binomtest(7, 40).proportion_ci(method="wilson")))


def test_users_who_saw_no_ad_do_not_count():
    assert Tally.of([0, 2], [0, 1]) == Tally.of([2], [1])
    assert intervals.click_rate(Tally.of([], [])) is None


@pytest.mark.parametrize("members, others, clickers", [(10, 19, 9), (4, 99, 9), (99, 4, 9), (50, 50, 4)])
def test_too_little_data_gives_no_lift(members, others, clickers):
    clicks = np.arange(members + others) < clickers
    everyone, audience = Tally.of(np.ones(len(clicks)), clicks), Tally.of(np.ones(members), clicks[:members])
    assert intervals.probability_lift(audience, everyone) is None
    assert intervals.rate_lift(audience, everyone) is None


def test_one_keen_clicker_is_no_evidence_of_a_lift():
    impressions, clicks = [1000] + [5] * 199, [500] + [1, 0, 0, 0] * 49 + [0, 0, 0]
    found = intervals.rate_lift(Tally.of(impressions[:8], clicks[:8]), Tally.of(impressions, clicks))
    assert found.low < 1 < found.value


@given(st.lists(st.tuples(st.integers(1, 500), st.sampled_from([0, 0.3, 1])), min_size=30, max_size=60))
def test_an_interval_holds_its_estimate(users):
    impressions, rates = np.array(users).T
    clicks = np.floor(impressions * rates)
    audience, everyone = Tally.of(impressions[:9], clicks[:9]), Tally.of(impressions, clicks)
    for found in (intervals.rate_lift(audience, everyone), intervals.probability_lift(audience, everyone)):
        assert found is None or 0 <= found.low <= found.value + 1e-9 <= found.high + 2e-9


@pytest.mark.parametrize("members", [15, 200])
@pytest.mark.parametrize("effect", [1, 2])
def test_intervals_cover_the_truth_although_impressions_cluster_by_user(members, effect):
    rng, hits = np.random.default_rng(0), []
    for _ in range(1000):
        impressions = np.ceil(rng.lognormal(1.5, 1.1, 600)).astype(int)
        boost = np.where(np.arange(600) < members, effect, 1)
        clicks = rng.binomial(impressions, rng.beta(1.5, 28.5, 600) * boost)
        found = intervals.rate_lift(
            Tally.of(impressions[:members], clicks[:members]), Tally.of(impressions, clicks)
        )
        hits.append(found.low <= effect / np.average(boost, weights=impressions) <= found.high)
    assert 0.92 <= np.mean(hits) <= 0.99
