"""The arithmetic of a forecast: today's members will follow their recent traffic as earlier members did theirs.

Members are chosen for what they have just done, so they do less afterwards, and some never return. How much less
is read from the same audience as it stood before the held-out window. Days are given as leads: see `periods`.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from interest_tasks.audiences.rankings import periods
from interest_tasks.interests.parameters import MIN_PEOPLE

LEVEL = 0.8
"""The share of ranges that should hold the outcome."""
DECAYS = np.linspace(0, 1, 41)[:, None]
CURVES = (lambda leads: leads ** (-2 * DECAYS), lambda leads: np.exp(-0.3 * DECAYS * leads))
"""Decays x leads, from steady traffic to a steep fall. Interest fades by a power, and cookies exponentially."""
BORROWED_EVENTS = 50
"""So many events that fall off as everyone's did keep an audience's own handful from setting its decay."""


class Range(NamedTuple):
    value: int
    low: int
    high: int


@dataclass(frozen=True)
class Cohort:
    """An audience as of one day."""

    sums: np.ndarray
    """Periods x groups of users."""
    leads: np.ndarray
    """The days that were summed."""
    weekday: int
    """That of lead 0."""

    @property
    def daily(self) -> np.ndarray:
        """Each group's recent traffic a day."""
        return self.sums[0] / periods.recent(self.leads).sum()

    @property
    def is_large_enough(self) -> bool:
        return int(np.count_nonzero(self.sums[0])) >= MIN_PEOPLE


@dataclass(frozen=True)
class Everyone:
    week: np.ndarray
    """From `week_shape`."""
    busyness: np.ndarray
    """The traffic on each of the backtest's `Cohort.leads`, so that a holiday in it is not taken for decay."""
    totals: np.ndarray
    """The traffic that is forecast, on each of today's `Cohort.leads`."""
    early_share: float
    """Of what the backtest's users did in the held-out window, the share in its first half."""


def week_shape(totals: np.ndarray, weekdays: np.ndarray) -> np.ndarray:
    """Each weekday's traffic over that of an average day. It takes two of each to tell."""
    if np.bincount(weekdays, minlength=7).min() < 2:
        return np.ones(7)
    usual = np.array([np.median(totals[weekdays == day]) for day in range(7)]) + 1
    return usual / usual.mean()


def project(
    now: Cohort, then: Cohort, wanted: np.ndarray, everyone: Everyone, share: float = 1
) -> Range | None:
    """The traffic of a `share` of `now` on the `wanted` leads."""
    held_out = then.leads[then.leads > 0]
    if not (len(held_out) and now.is_large_enough and then.is_large_enough):
        return None

    # The first of each is for all the groups, and each of the others leaves one out.
    daily, early, late = (x.sum() - np.append(0, x) for x in (then.daily, *then.sums[1:]))
    early_share = (early + BORROWED_EVENTS * everyone.early_share) / (early + late + BORROWED_EVENTS)
    slow, fast = (_stretch(curve, now, then, wanted, everyone, early_share) for curve in CURVES)
    stretch = np.sqrt(slow * fast)
    followed = (early + late + 0.5) / daily
    size = share * now.daily.sum()
    value = size * followed[0] * stretch[0]

    count = early[0] + late[0] + 0.5
    of_the_past = max(_jackknife(followed * stretch), 1 / count)
    # Fewer users, or fewer days, scatter more than those did.
    of_the_future = max(_jackknife(followed), 1 / count) * max(count / value, daily[0] / size)
    level = everyone.totals / everyone.week[(now.weekday + now.leads) % 7]
    of_the_times = _drift(level, now.leads, wanted) + _drift(level, now.leads, held_out)
    of_the_curve = math.log(slow[0] / stretch[0]) ** 2
    quantile = special.stdtrit(np.count_nonzero(then.sums[0]) - 1, (1 + LEVEL) / 2)
    margin = math.exp(
        quantile * math.sqrt(math.log1p(of_the_past + of_the_future) + of_the_times + of_the_curve)
    )
    return Range(round(value), math.floor(value / margin), math.ceil(value * margin))


def _stretch(
    curve: Callable[[np.ndarray], np.ndarray],
    now: Cohort,
    then: Cohort,
    wanted: np.ndarray,
    everyone: Everyone,
    early_share: np.ndarray,
) -> np.ndarray:
    """The wanted days' traffic over the held-out days', at the decay that gives the first half this share."""
    recent, *halves = periods.weights(then.leads)
    busy = everyone.busyness / np.average(everyone.busyness, weights=recent)
    early, late = (curve(then.leads[half > 0]) @ busy[half > 0] for half in halves)
    stretches = curve(wanted) @ everyone.week[(now.weekday + wanted) % 7] / (early + late)
    if not late.any():  # One held-out day says nothing of decay.
        return np.full(len(early_share), stretches[0])
    return np.interp(early_share, early / (early + late), stretches)


def _jackknife(estimates: np.ndarray) -> float:
    """The variance of the first one's logarithm, from the others, each of which leaves out one group."""
    return float(np.log(estimates[1:]).var() * (len(estimates) - 2))


def _drift(level: np.ndarray, leads: np.ndarray, wanted: np.ndarray) -> float:
    """The mean squared log error of forecasting everyone's traffic this far ahead, from each earlier day.

    On a log too short for that, a nearer period is tried, and the error grows in proportion.
    """
    reach = min(int(wanted[-1]), max(1, (len(leads) - 7) // 2))
    first = max(1, wanted[0] * reach // wanted[-1])
    origins = leads[6:][leads[6:] + reach <= leads[-1]]
    ahead = leads - origins[:, None]
    before, after = periods.recent(ahead), (ahead >= first) & (ahead <= reach)
    tried = after.any(axis=1)
    if not tried.any():
        return 0
    said, seen = ((x[tried] @ level) / x[tried].sum(axis=1) + 1 / reach for x in (before, after))
    return float(np.mean(np.log(seen / said) ** 2) * wanted[-1] / reach)
