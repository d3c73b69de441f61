"""The lift of a treated side over its control group, with a 95% interval. The person is the unit.

If the campaign does nothing, chance alone decides how much of the two sides' total falls to the control group.
So the interval is a binomial one for that part, turned into a ratio. Unlike a normal interval, it allows for
the skew of a small control group, and for a side with nothing. Outcomes come in lumps, such as one person's
ten clicks or one large order, so totals are counted in lumps: the variance between people, over their mean.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import optimize, special

from interest_tasks.evaluation.intervals import Interval

TAIL = 0.025
POWER = 0.8
MIN_EACH_SIDE = 5
LARGEST_LIFT = 10.0
"""An experiment that could only detect more than this ratio is of no use."""


@dataclass(frozen=True)
class Stratum:
    """The people who were split by one control share, and what each did while it held."""

    people: np.ndarray
    """Numbered from 0, alike in every stratum."""
    control: np.ndarray
    outcomes: np.ndarray


@dataclass(frozen=True)
class Effect:
    lift: Interval
    """The treated side's outcome a person, over the control group's. Infinite where there is no bound."""
    incremental: Interval
    """How much of the treated side's total would not have happened."""

    @property
    def is_clear(self) -> bool:
        return self.lift.low > 1 or self.lift.high < 1

    @property
    def verdict(self) -> str:
        return (
            "a clear lift"
            if self.lift.low > 1
            else "a clear fall"
            if self.lift.high < 1
            else "no clear effect"
        )


def effect(strata: Sequence[Stratum]) -> Effect | None:
    """None if no one did anything, or a side is too small. Strata are pooled with Mantel-Haenszel weights."""
    strata = [x for x in strata if MIN_EACH_SIDE <= x.control.sum() <= len(x.control) - MIN_EACH_SIDE]
    shares = np.array([x.control.mean() for x in strata])
    treated = np.array([x.outcomes[~x.control].sum() for x in strata])
    control = np.array([x.outcomes[x.control].sum() for x in strata])
    if not (treated + control).any():
        return None
    share = np.average(shares, weights=treated + control)
    # The totals as they would be, had one share held throughout.
    ours, theirs = treated @ shares / share, control @ (1 - shares) / (1 - share)
    # A person's deviations are added before they are squared: a heavy buyer is one in every stratum.
    deviations = np.bincount(
        np.concatenate([x.people for x in strata]),
        np.concatenate(
            [
                math.sqrt(s * (1 - s)) * (x.outcomes - x.outcomes.mean())
                for x, s in zip(strata, shares, strict=True)
            ]
        ),
    )
    total = ours + theirs
    lump = max(deviations @ deviations / (share * (1 - share) * total), total * 1e-9)
    parts = np.array([theirs / total, *reversed(_bounds(theirs / lump, ours / lump))])
    with np.errstate(divide="ignore"):
        lifts = (1 - parts) / parts * share / (1 - share)
    # Where the share has changed, the second factor gives the treated side its own size back.
    incremental = total * (1 - parts / share) * (treated.sum() / ours if ours else 1)
    return Effect(Interval(*lifts.tolist()), Interval(*incremental.tolist()))


def _bounds(hits: float, misses: float) -> tuple[float, float]:
    """The mid-p interval of a binomial share, for counts that need not be whole."""

    def above(part: float) -> float:
        """The chance of more hits than were seen, and half that of as many."""
        at_least = special.betainc(hits, misses + 1, part) if hits else 1
        more = special.betainc(hits + 1, misses, part) if misses else 0
        return (at_least + more) / 2

    def where(chance: float) -> float:
        return optimize.brentq(lambda part: above(part) - chance, 0, 1, xtol=1e-15)

    return where(TAIL) if hits else 0, where(1 - TAIL) if misses else 1


def detectable(outcomes: np.ndarray, people: int, share: float) -> float | None:
    """The least lift that `effect` finds clear four times in five, among so many people like these.

    None if they did too little for any likely lift to show.
    """
    if not outcomes.any() or people * share < MIN_EACH_SIDE:
        return None
    lumps = people * outcomes.mean() ** 2 / max(outcomes.var(), 1e-9)

    def margin(lift: float) -> float:
        grown = share + lift * (1 - share)
        part = share / grown
        noise = special.ndtri(1 - TAIL) * math.sqrt(share * (1 - share))
        noise += special.ndtri(POWER) * math.sqrt(part * (1 - part))
        return (share - part) * math.sqrt(lumps * grown) - noise

    return optimize.brentq(margin, 1, LARGEST_LIFT) if margin(LARGEST_LIFT) > 0 else None
