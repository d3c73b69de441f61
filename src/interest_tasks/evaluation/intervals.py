"""Rates and lifts with 95% intervals. The user is the unit: one person's impressions are not independent."""

import math
from dataclasses import astuple, dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

Z = 1.959964
MIN_IMPRESSED = 30
"""Users who saw the ads. The paper asks for 30 impressions, which one user can supply."""
MIN_EACH_SIDE = 5
"""Of those, how many must be in the audience, how many outside it, and how many must have clicked."""


class Interval(NamedTuple):
    value: float
    low: float
    high: float


UNKNOWN = Interval(np.nan, np.nan, np.nan)


def columns(name: str, estimate: Interval | None) -> dict[str, float]:
    """An estimate as three columns of a view."""
    return dict(zip((name, f"{name}_low", f"{name}_high"), estimate or UNKNOWN, strict=True))


@dataclass(frozen=True)
class Tally:
    """Sums over the users who saw a set of ads: all that the intervals need to know of them."""

    impressed: int
    clicked: int
    impressions: int
    clicks: int
    impressions_squared: int
    clicks_squared: int
    impressions_by_clicks: int

    @classmethod
    def of(cls, impressions: ArrayLike, clicks: ArrayLike) -> Self:
        """From one entry a user."""
        n, c = np.asarray(impressions, np.int64), np.asarray(clicks, np.int64)
        return cls(*(int(np.sum(term)) for term in (n > 0, c > 0, n, c, n * n, c * c, n * c)))

    def __sub__(self, part: "Tally") -> "Tally":
        return Tally(*(a - b for a, b in zip(astuple(self), astuple(part), strict=True)))


def click_probability(tally: Tally) -> Interval | None:
    """The paper's measure: the share of users who clicked at least once."""
    return _wilson(tally.clicked / tally.impressed, tally.impressed) if tally.impressed else None


def click_rate(tally: Tally) -> Interval | None:
    """Clicks an impression."""
    if not tally.impressed:
        return None
    return _wilson(tally.clicks / tally.impressions, _effective_impressions(tally))


def enough_data(audience: Tally, everyone: Tally) -> bool:
    sides = (audience.impressed, everyone.impressed - audience.impressed, everyone.clicked)
    return everyone.impressed >= MIN_IMPRESSED and min(sides) >= MIN_EACH_SIDE


def probability_lift(audience: Tally, everyone: Tally) -> Interval | None:
    """The audience's click probability over that of everyone, itself included. None on too little data.

    Heavy users score well on this by seeing more ads. `rate_lift` does not reward that.
    """
    if not enough_data(audience, everyone):
        return None
    inside, outside = click_probability(audience), click_probability(everyone - audience)
    return _lift(inside, outside, audience.impressed / everyone.impressed)


def rate_lift(audience: Tally, everyone: Tally) -> Interval | None:
    """The audience's click-through rate over that of everyone, itself included. None on too little data."""
    if not enough_data(audience, everyone):
        return None
    inside, outside = click_rate(audience), click_rate(everyone - audience)
    return _lift(inside, outside, audience.impressions / everyone.impressions)


def _wilson(share: float, trials: float) -> Interval:
    pull = Z * Z / trials
    centre = (share + pull / 2) / (1 + pull)
    margin = Z * math.sqrt((share * (1 - share) + pull / 4) / trials) / (1 + pull)
    return Interval(share, max(0.0, centre - margin), min(1.0, centre + margin))


def _effective_impressions(tally: Tally) -> float:
    """How many independent impressions would pin the rate as closely as these users do."""
    rate = tally.clicks / tally.impressions
    # The effective number of users: if one of them saw nearly all the ads, it is little more than 1.
    users = tally.impressions**2 / tally.impressions_squared
    if users < 2:
        return max(users - 1, 0.01)  # One user says nothing of how users differ.
    if rate in (0, 1):
        return users
    cross = 2 * tally.impressions_by_clicks - rate * tally.impressions_squared
    scatter = tally.clicks_squared - rate * cross  # Over users, (clicks - rate * impressions) squared.
    design_effect = max(1, scatter / (tally.impressions * rate * (1 - rate)) * users / (users - 1))
    # The scatter of a few users is itself uncertain, so Student's t stands in for Z.
    return max(users, tally.impressions / design_effect * (Z / float(special.stdtrit(users - 1, 0.975))) ** 2)


def _lift(inside: Interval | None, outside: Interval | None, weight: float) -> Interval:
    """Bound inside / outside, whose groups share no user, and turn each bound into a lift.

    `weight` is the audience's share of everyone's trials.
    """
    assert inside and outside
    low, inverse_high = _lowest_ratio(inside, outside), _lowest_ratio(outside, inside)
    return Interval(
        inside.value / (weight * inside.value + (1 - weight) * outside.value),
        low / (weight * low + 1 - weight),
        1 / (weight + (1 - weight) * inverse_high),
    )


def _lowest_ratio(top: Interval, bottom: Interval) -> float:
    """The lower bound of top / bottom: the r at which top - r * bottom equals its own margin of error.

    That margin is the root of the sum of the squared margins of the two terms.
    """
    if not top.value:
        return 0.0
    product = top.value * bottom.value
    near, far = top.low * (2 * top.value - top.low), bottom.high * (2 * bottom.value - bottom.high)
    return near / (product + math.sqrt(max(0.0, product**2 - near * far)))
