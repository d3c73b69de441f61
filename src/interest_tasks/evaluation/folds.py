"""Intervals from leaving out one fold of users at a time (a jackknife), with all their rows and labels."""

import numpy as np
from scipy import special

from interest_tasks.evaluation.intervals import Interval

FOLDS = 50
MIN_FOLDS = 20
"""With members, clicks or buyers in fewer folds, the overall intervals would rest on a handful of users."""

Sums = dict[str, np.ndarray]
"""For each thing counted, an array of labels x replicates."""


def replicates(by_fold: np.ndarray) -> np.ndarray:
    """Along the last axis: the total, then the total less each fold."""
    total = by_fold.sum(axis=-1, keepdims=True)
    return np.concatenate([total, total - by_fold], axis=-1)


def pool(audience: Sums, everyone: Sums, hits: str, trials: str) -> tuple[np.ndarray, np.ndarray]:
    """The rate and the lift. Expected hits use each label's own rate, as some labels draw more than others."""
    observed = audience[hits].sum(axis=0)
    expected = (audience[trials] * ratio(everyone[hits], everyone[trials])).sum(axis=0)
    return ratio(observed, audience[trials].sum(axis=0)), ratio(observed, expected)


def ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return np.divide(top, bottom, out=np.zeros(top.shape), where=bottom > 0)


def jackknife(values: np.ndarray, confidence: float = 0.95, heavy_tailed: bool = False) -> Interval | None:
    """From a figure's replicates.

    The scatter of a `heavy_tailed` figure, such as revenue, comes from the few folds with the largest orders.
    Student's t then gets only as many degrees of freedom as those folds are worth, which widens the interval.
    """
    if not values.all():
        return None
    logs = np.log(values[1:])
    scatter = (logs - logs.mean()) ** 2
    error = np.sqrt((FOLDS - 1) * scatter.mean())
    freedom = max(2, scatter.sum() ** 2 / (scatter**2).sum()) if heavy_tailed and error else FOLDS - 1
    value, factor = values[0], np.exp(special.stdtrit(freedom, (1 + confidence) / 2) * error)
    return Interval(value, value / factor, value * factor)
