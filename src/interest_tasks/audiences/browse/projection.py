"""The arithmetic of a forecast: today's members will follow their recent traffic as earlier members did theirs.

Members are chosen for what they have just done, so they do less afterwards, and some never return. How much less
is read from the same audience as it stood before the held-out window. Days are given as leads: see `periods`.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from interest_tasks.audiences.rankings import periods
from interest_tasks.interests.parameters import MIN_PEOPLE

LEVEL = 0.8
"""The share of ranges that should hold the outcome."""
DECAYS = np.linspace(0, 1.5, 31)
"""Traffic falls with the lead to one of these powers. At 0 it is steady."""
STEADY_COUNT = 20
"""So many made-up steady events keep a handful of real ones from setting the decay."""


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
        return np.count_nonzero(self.sums[0]) >= MIN_PEOPLE


def week_shape(totals: np.ndarray, weekdays: np.ndarray) -> np.ndarray:
    """Each weekday's traffic over that of an average day. It takes two of each to tell."""
    if np.bincount(weekdays, minlength=7).min() < 2:
        return np.ones(7)
    usual = np.array([np.median(totals[weekdays == day]) for day in range(7)]) + 1
    return usual / usual.mean()


def project(
    now: Cohort, then: Cohort, wanted: np.ndarray, week: np.ndarray, totals: np.ndarray, share: float = 1
) -> Range | None:
    """The traffic of a `share` of `now` on the `wanted` leads. `totals` are everyone's, on `now.leads`."""
    held_out = then.leads[then.leads > 0]
    if not (len(held_out) and now.is_large_enough and then.is_large_enough):
        return None

    def exposure(cohort: Cohort, leads: np.ndarray) -> np.ndarray:
        """How many days these are worth at each decay."""
        return leads ** -DECAYS[:, None] @ week[(cohort.weekday + leads) % 7]

    early_days, late_days = (exposure(then, then.leads[half > 0]) for half in periods.weights(then.leads)[1:])
    # The first of each is for all the groups, and each of the others leaves one out.
    daily, early, late = (x.sum() - np.append(0, x) for x in (then.daily, *then.sums[1:]))
    early_share = early_days / (early_days + late_days)
    seen_share = (early + STEADY_COUNT * early_share[0]) / (early + late + STEADY_COUNT)
    stretch = np.interp(seen_share, early_share, exposure(now, wanted) / (early_days + late_days))
    if not late_days.any():  # One held-out day says nothing of decay.
        stretch[:] = exposure(now, wanted)[0] / early_days[0]
    followed = (early + late + 0.5) / daily
    size = share * now.daily.sum()
    value = size * followed[0] * stretch[0]

    count = early[0] + late[0] + 0.5
    of_the_past = max(_jackknife(followed * stretch), 1 / count)
    # Fewer users, or fewer days, scatter more than those did.
    of_the_future = max(_jackknife(followed), 1 / count) * max(count / value, daily[0] / size)
    level = totals / week[(now.weekday + now.leads) % 7]
    of_the_times = _drift(level, now.leads, wanted) + _drift(level, now.leads, held_out)
    quantile = special.stdtrit(np.count_nonzero(then.sums[0]) - 1, (1 + LEVEL) / 2)
    margin = math.exp(quantile * math.sqrt(math.log1p(of_the_past + of_the_future) + of_the_times))
    return Range(round(value), math.floor(value / margin), math.ceil(value * margin))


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
