"""Two logistic regressions on a user's evidence, learnt from the log's own past.

The score is the chance that the user will search for the label in the next two weeks. The strength is the
chance that they would come back to the interest, in any words, if they searched as much as a typical user.
Membership goes by strength, or else the heaviest users would be in every audience.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from interest_tasks.interests.profiles.evidence import Evidence

START = {
    "typed": -0.5,
    "sessions_typed": 0.5,
    "weeks_typed": 0.5,
    "typed_lately": 0.3,
    "typed_this_week": 0.3,
    "shown": 0.5,
    "days_shown": 0.5,
    "shown_lately": 0.3,
    "tastes": 0.7,
    "label_share": 0.9,
    "stickiness": 0.0,
    "typed_by_share": -0.3,
    "typed_by_stickiness": 0.3,
    "shown_by_persistence": 0.5,
    "lately_by_persistence": -0.5,
    "sessions": -0.3,
    "recent_sessions": 0.3,
    "constant": -1.5,
}
"""Each feature's weight before any data. The fit is drawn towards these, so a short log still ranks well."""
PRIOR = 3.0
ODDS = 5
SCORE_SHARE = 0.3
"""The score's part in the strength. More favours those who will type the label over those who have the interest."""


class Traits(NamedTuple):
    """One value a label."""

    share: np.ndarray
    """The logarithm of the share of users who typed it."""
    stickiness: np.ndarray
    """The log odds that someone who typed it did so in more than one week."""
    persistence: np.ndarray


class Affinity(NamedTuple):
    score: np.ndarray
    strength: np.ndarray


def features(evidence: Evidence, tastes: np.ndarray, traits: Traits) -> Iterator[np.ndarray]:
    """The features of START, in order, each broadcastable to users x labels."""
    ever, lately, this_week = evidence.total(), evidence.total(8), evidence.total(2)
    days = evidence.typed.sign()
    sessions_typed = (ever @ evidence.typed).log1p().toarray()
    typed = np.sign(sessions_typed)
    yield from (typed, sessions_typed, np.log1p(evidence.weeks()))
    yield from ((lately @ days).log1p().toarray(), (this_week @ days).log1p().toarray())
    shown = (ever @ evidence.shown).toarray()
    days_shown, shown_lately = np.log1p(shown), np.log1p((lately @ evidence.shown).toarray())
    yield from (np.minimum(shown, 1), days_shown, shown_lately, np.copysign(np.log1p(np.abs(tastes)), tastes))
    yield from (traits.share, traits.stickiness, typed * traits.share, typed * traits.stickiness)
    # For a passing label these two move weight from all the evidence to the recent, so that it fades.
    yield from (days_shown * (traits.persistence - 1), shown_lately * (traits.persistence - 1))
    yield from (np.log1p(total @ evidence.sessions)[:, None] for total in (ever, lately))
    yield np.ones(1, np.float32)


def predict(model: Affinity, evidence: Evidence, tastes: np.ndarray, traits: Traits) -> np.ndarray:
    """Scores and strengths, each users x labels."""
    logits = np.zeros((2, *tastes.shape), np.float32)
    for weights, feature in zip(np.stack(model, 1), features(evidence, tastes, traits), strict=True):
        logits += weights[:, None, None] * feature
    return expit(logits)


def untrained() -> Affinity:
    start = np.array(list(START.values()), np.float32)
    return Affinity(start, start)


def fit(
    rows: np.ndarray, weight: np.ndarray, searched: np.ndarray, returned: np.ndarray, pace: np.ndarray
) -> Affinity:
    """`pace` is the logarithm of the sessions that the row's user went on to have, less its mean."""
    start = untrained().score.astype(np.float64)
    score = _regress(rows.astype(np.float64), searched, weight, start)
    strength = _regress(
        np.column_stack([rows, pace]).astype(np.float64), returned, weight, np.append(start, 1)
    )
    return Affinity(score, (1 - SCORE_SHARE) * strength[:-1] + SCORE_SHARE * score)


def thresholds(strengths: np.ndarray) -> np.ndarray:
    """For each label, the strength at which membership starts.

    Passers-by give everyone some strength, so a member needs ODDS times the median user's odds. For a rare
    label that is next to nothing, so they also need a quarter of the best F1 that any cut could expect.
    """
    ranked = -np.sort(-strengths, axis=0)
    hits = np.cumsum(ranked, axis=0, dtype=np.float64)
    best_f1 = (2 * hits / (np.arange(1, len(ranked) + 1)[:, None] + hits[-1])).max(axis=0)
    median = ranked[len(ranked) // 2]
    return np.maximum(ODDS * median / (1 + (ODDS - 1) * median), best_f1 / 4).astype(np.float32)


def _regress(rows: np.ndarray, target: np.ndarray, weight: np.ndarray, start: np.ndarray) -> np.ndarray:
    """Logistic regression with a Gaussian prior around `start`. scikit-learn's is always around zero."""
    from scipy.optimize import minimize

    def loss(w: np.ndarray) -> tuple[float, np.ndarray]:
        z = rows @ w
        value = weight @ (np.logaddexp(0, z) - target * z) + PRIOR / 2 * np.sum((w - start) ** 2)
        return value, rows.T @ (weight * (expit(z) - target)) + PRIOR * (w - start)

    def curvature(w: np.ndarray) -> np.ndarray:
        p = expit(rows @ w)
        scaled = rows * np.sqrt(weight * p * (1 - p))[:, None]
        return scaled.T @ scaled + PRIOR * np.eye(len(w))

    return minimize(loss, start, jac=True, hess=curvature, method="trust-exact", tol=0.5).x.astype(np.float32)
