"""The affinity score: the chance that a user will search for a label, learnt from the log's own past."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from interest_tasks.interests.evidence import Evidence

PACE = 0.4
"""How much of a user's own pace of searching enters the score; the rest is the typical user's.

At 1 the heaviest users are in every audience. At 0 the score is the pure strength of the interest."""

START = {
    "typed": 0.0,
    "sessions_typed": 0.5,
    "weeks_typed": 0.5,
    "typed_lately": 0.3,
    "typed_this_week": 0.3,
    "shown": 0.5,
    "days_shown": 0.5,
    "shown_lately": 0.3,
    "themes": 0.0,
    "tastes": 0.5,
    "label_share": 0.8,
    "stickiness": 0.0,
    "typed_by_share": -0.3,
    "typed_by_stickiness": 0.3,
    "shown_by_persistence": 0.5,
    "lately_by_persistence": -0.5,
    "sessions": -0.5,
    "recent_sessions": 0.0,
    "constant": -1.0,
    "pace": 1.0,
}
"""Each feature's weight before any data. The fit is drawn towards these, so a short log still ranks sensibly."""
PRIOR = 3.0


class Affinity(NamedTuple):
    weights: np.ndarray
    typical_pace: np.ndarray
    """The mean logarithm of an active user's sessions in the window that is predicted."""
    share: np.ndarray
    """For each label, the logarithm of the share of users who typed it."""
    stickiness: np.ndarray
    """The log odds that someone who typed it did so in more than one week."""
    persistence: np.ndarray


def label_statistics(users: int, typers: np.ndarray, returners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    share, stickiness = np.log((typers + 1) / (users + 1)), logit((returners + 1) / (typers + 6))
    return share.astype(np.float32), stickiness.astype(np.float32)


def features(
    evidence: Evidence, tastes: np.ndarray, model: Affinity, pace: np.ndarray | None = None
) -> Iterator[np.ndarray]:
    """The features of START, in order, each broadcastable to users x labels.

    `pace` is the logarithm of each user's sessions in the predicted window. It is known only in training.
    """
    ever, lately, this_week = evidence.total(), evidence.total(8), evidence.total(2)
    days, shown = evidence.typed.sign(), evidence.shown()
    sessions_typed = (ever @ evidence.typed).log1p().toarray()
    typed = np.sign(sessions_typed)
    days_shown, shown_lately = (ever @ shown).toarray(), (lately @ shown).log1p().toarray()
    recent = np.log1p(lately @ evidence.sessions)[:, None]
    yield from (typed, sessions_typed, np.log1p(evidence.weeks()))
    yield from ((lately @ days).log1p().toarray(), (this_week @ days).log1p().toarray())
    yield np.minimum(days_shown, 1)
    yield from (days_shown := np.log1p(days_shown), shown_lately)
    yield (3 * ever @ evidence.themed).log1p().toarray()
    yield np.copysign(np.log1p(np.abs(tastes)), tastes)
    yield from (model.share, model.stickiness, typed * model.share, typed * model.stickiness)
    yield from (days_shown * (model.persistence - 1), shown_lately * (model.persistence - 1))
    yield from (np.log1p(ever @ evidence.sessions)[:, None], recent, np.ones(1, np.float32))
    yield PACE * recent + (1 - PACE) * model.typical_pace if pace is None else pace[:, None]


def score(evidence: Evidence, tastes: np.ndarray, model: Affinity) -> np.ndarray:
    """Users x labels, from 0 to 1."""
    logits = np.zeros_like(tastes)
    for weight, feature in zip(model.weights, features(evidence, tastes, model), strict=True):
        logits += weight * feature
    return expit(logits)


def fit(rows: np.ndarray, target: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Logistic regression by Newton's method, with a Gaussian prior around START."""
    from scipy.optimize import minimize

    start = np.array(list(START.values()))
    rows = rows.astype(np.float64)

    def loss(w: np.ndarray) -> tuple[float, np.ndarray]:
        z = rows @ w
        value = weight @ (np.logaddexp(0, z) - target * z) + PRIOR / 2 * np.sum((w - start) ** 2)
        return value, rows.T @ (weight * (expit(z) - target)) + PRIOR * (w - start)

    def curvature(w: np.ndarray) -> np.ndarray:
        p = expit(rows @ w)
        scaled = rows * np.sqrt(weight * p * (1 - p))[:, None]
        return scaled.T @ scaled + PRIOR * np.eye(len(w))

    return minimize(loss, start, jac=True, hess=curvature, method="trust-exact", tol=0.1).x.astype(np.float32)


def thresholds(scores: np.ndarray) -> np.ndarray:
    """For each label, the cut with the best expected F1 over these users, which is half that F1."""
    hits = np.cumsum(-np.sort(-scores, axis=0), axis=0, dtype=np.float64)
    return (hits / (np.arange(1, len(scores) + 1)[:, None] + hits[-1])).max(axis=0)
