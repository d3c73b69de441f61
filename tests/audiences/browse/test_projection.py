import numpy as np
import pytest

from interest_tasks.audiences.browse import projection
from interest_tasks.audiences.browse.projection import Cohort, Everyone, week_shape
from interest_tasks.audiences.rankings import periods

PAST, HELD_OUT = np.arange(-55, 1), np.arange(-27, 15)
FLAT, STEADY = np.ones(7), np.full(len(PAST), 1e6)


def cohort(counts, leads):
    """From users x days."""
    by_user = periods.weights(leads) @ counts.T
    return Cohort(by_user.reshape(3, 32, -1).sum(axis=2), leads, 0)


def constant(leads, rate):
    return cohort(np.tile(rate(leads), (320, 1)), leads)


def project(now, then, wanted, week, totals, share=1, busyness=None):
    early, late = then.sums[1:].sum(axis=1)
    busyness = week[then.leads % 7] if busyness is None else busyness
    return projection.project(
        now, then, wanted, Everyone(week, busyness, totals, early / (early + late)), share
    )


def days(first, last):
    return np.arange(first, last + 1)


def test_a_steady_audience_delivers_its_daily_rate_less_the_control():
    now, then = constant(PAST, lambda x: 0 * x + 3), constant(HELD_OUT, lambda x: 0 * x + 1)
    assert project(now, then, days(5, 14), FLAT, STEADY, 0.9).value == pytest.approx(8640, abs=2)


@pytest.mark.parametrize("fading", [lambda x: 1000 / x**0.5, lambda x: 1000 * 0.9**x])
def test_members_who_stop_coming_deliver_less_and_less(fading):
    now = constant(PAST, lambda x: 0 * x + 1000)
    then = constant(HELD_OUT, lambda x: np.where(x > 0, fading(np.maximum(x, 1)), 1000))
    for wanted in (days(1, 7), days(8, 14)):
        assert project(now, then, wanted, FLAT, STEADY).value == pytest.approx(
            320 * fading(wanted).sum(), rel=0.01
        )
    later = project(now, then, days(15, 28), FLAT, STEADY)
    assert later.low < 320 * fading(days(15, 28)).sum() < later.high < 320 * fading(days(1, 14)).sum()


def test_days_that_the_sources_lack_do_not_count_as_quiet_ones():
    now, then = (constant(np.delete(x, [-2, -3, -20]), lambda x: 0 * x + 1) for x in (PAST, HELD_OUT))
    assert project(now, then, days(1, 7), FLAT, STEADY[3:]).value == pytest.approx(320 * 7, abs=1)


def test_a_holiday_in_the_held_out_window_is_not_taken_for_decay():
    busyness = np.where(HELD_OUT > 9, 1, 2)
    now, then = constant(PAST, lambda x: 0 * x + 2), constant(HELD_OUT, lambda x: busyness)
    said = project(now, then, days(15, 28), FLAT, STEADY, busyness=busyness)
    assert said.value == pytest.approx(320 * 2 * 14, rel=0.001)


def test_a_weekend_is_forecast_as_weekends_have_been():
    totals = np.where(PAST % 7 >= 5, 4e6, 1e6)
    now, then = (constant(x, lambda x: np.where(x % 7 >= 5, 4, 1)) for x in (PAST, HELD_OUT))
    week = week_shape(totals, PAST % 7)
    assert project(now, then, days(5, 6), week, totals).value == pytest.approx(320 * 8, abs=1)


def test_the_range_is_wider_where_everyones_traffic_has_swung():
    now, then = (constant(x, lambda x: 0 * x + 1) for x in (PAST, HELD_OUT))
    calm, wild = (project(now, then, days(1, 7), FLAT, x) for x in (STEADY, STEADY * (2 + np.sin(PAST / 4))))
    assert wild.low < 0.8 * calm.low < calm.high < 0.8 * wild.high


def test_under_five_users_give_no_forecast():
    counts = np.zeros((32, len(HELD_OUT)))
    counts[:4] = 50
    assert project(constant(PAST, np.ones_like), cohort(counts, HELD_OUT), days(1, 7), FLAT, STEADY) is None


def test_ranges_hold_about_eight_outcomes_in_ten():
    rng, held = np.random.default_rng(1), []
    for _ in range(200):
        earlier, today = (rng.poisson(rng.gamma(0.5, 0.4, (320, 1)), (320, n)) for n in (42, 70))
        now, then = cohort(today[:, :56], PAST), cohort(earlier, HELD_OUT)
        said = project(now, then, days(1, 14), FLAT, STEADY)
        held.append(said.low <= today[:, 56:].sum() <= said.high)
    assert np.mean(held) == pytest.approx(0.8, abs=0.1)
