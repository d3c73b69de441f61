"""The paper's feature selectors: F-score, information gain and random subspaces."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from scipy import sparse
from scipy.special import xlogy

from interest_tasks.clicks.feature_list import ENSEMBLE_SIZES
from interest_tasks.clicks.models.learners import Learner, Model, best
from interest_tasks.clicks.models.matrices import Encoder, targets

LEVELS = 8

Measure = Callable[[sparse.csr_array, np.ndarray], np.ndarray]


def f_score(x: sparse.csr_array, y: np.ndarray) -> np.ndarray:
    """For each column, the spread between the two classes over the spread within them."""
    classes = np.array([y, ~y], float)
    sizes, sums = classes.sum(axis=1, keepdims=True), classes @ x
    means = sums / sizes
    between = ((means - sums.sum(axis=0) / len(y)) ** 2).sum(axis=0)
    within = ((classes @ x.power(2) - sizes * means**2) / np.maximum(sizes - 1, 1)).sum(axis=0)
    return between / np.maximum(within, 1e-9)


def information_gain(x: sparse.csr_array, y: np.ndarray) -> np.ndarray:
    """For each column, in nats, with values above 0 and up to 1 cut into equal levels."""
    cells = x.indices * (LEVELS + 1) + np.ceil(x.data * LEVELS).clip(0, LEVELS).astype(np.int32)
    cells = 2 * cells + np.repeat(y, np.diff(x.indptr))
    counts = np.bincount(cells, minlength=x.shape[1] * (LEVELS + 1) * 2).reshape(-1, LEVELS + 1, 2)
    counts[:, 0] += np.bincount(y, minlength=2) - counts.sum(axis=1)
    joint = counts / len(y)

    def entropy(shares: np.ndarray) -> np.ndarray:
        return -xlogy(shares, shares).sum(axis=tuple(range(1, shares.ndim)))

    return entropy(joint.sum(axis=1)) + entropy(joint.sum(axis=2)) - entropy(joint)


def rank(train: pa.Table, features: list[str], *measures: Measure) -> list[dict[str, float]]:
    """By each measure, each feature's weight, highest first.

    That is the sum over its columns, less the same for shuffled clicks. Without that, thousands of terms that
    mean nothing would add up to the strongest feature.
    """
    y = targets(train)
    shuffled = np.random.default_rng(0).permutation(y)
    rankings: list[dict[str, float]] = [{} for _ in measures]
    for name in features:
        _, x = Encoder.fit(train, [name])
        for weights, measure in zip(rankings, measures, strict=True):
            weights[name] = max(0.0, float(measure(x, y).sum() - measure(x, shuffled).sum()))
    return [dict(sorted(weights.items(), key=lambda item: (-item[1], item[0]))) for weights in rankings]


def fit_filtered(
    learner: Learner, measure: Measure, train: pa.Table, validation: pa.Table, features: list[str]
) -> Model:
    """The learner on the top quarter, half or three quarters of the features, whichever validates best."""
    ranked = list(rank(train, features, measure)[0])
    first = learner(train, validation, ranked[: len(ranked) // 2])
    others = [learner(train, validation, ranked[: len(ranked) * n // 4], first) for n in (1, 3)]
    return best([first, *others], validation)


@dataclass(frozen=True)
class Subspaces:
    members: list[Model]

    def score(self, searches: pa.Table) -> np.ndarray:
        """A column for each ensemble size: the mean score of that many members."""
        totals = np.cumsum([member.score(searches) for member in self.members], axis=0)
        return np.column_stack([totals[size - 1] / size for size in ENSEMBLE_SIZES])


def fit_subspaces(learner: Learner, train: pa.Table, validation: pa.Table, features: list[str]) -> Subspaces:
    """The learner on random halves of the features, with the settings that suit all of them."""
    whole, random = learner(train, validation, features), np.random.default_rng(0)
    halves = [random.permutation(features)[: len(features) // 2].tolist() for _ in range(max(ENSEMBLE_SIZES))]
    return Subspaces([learner(train, validation, half, whole) for half in halves])
