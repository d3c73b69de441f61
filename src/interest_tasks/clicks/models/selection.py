"""The paper's feature selectors: F-score, information gain and random subspaces."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from scipy import sparse
from scipy.special import xlogy

from interest_tasks.clicks.models.learners import Learner, Model, best
from interest_tasks.clicks.models.matrices import Encoder, targets

ENSEMBLE_SIZES = (15, 25, 35, 45)
LEVELS = 8

Measure = Callable[[sparse.csr_array, np.ndarray], np.ndarray]


def f_score(x: sparse.csr_array, y: np.ndarray) -> np.ndarray:
    """For each column, the spread between the two classes over the spread within them."""
    between, within = np.zeros((2, x.shape[1]))
    for rows in (x[y], x[~y]):
        size, mean = rows.shape[0], rows.mean(axis=0)
        between += (mean - x.mean(axis=0)) ** 2
        within += (rows.power(2).sum(axis=0) - size * mean**2) / max(size - 1, 1)
    return between / np.maximum(within, 1e-9)


def information_gain(x: sparse.csr_array, y: np.ndarray) -> np.ndarray:
    """For each column, in nats, with values above 0 and up to 1 cut into equal levels."""
    counts = np.zeros((x.shape[1], LEVELS + 1, 2))
    for label, rows in enumerate((x[~y], x[y])):
        cells = rows.indices * (LEVELS + 1) + np.ceil(rows.data * LEVELS).clip(0, LEVELS).astype(np.int32)
        counts[:, :, label] = np.bincount(cells, minlength=counts.size // 2).reshape(-1, LEVELS + 1)
        counts[:, 0, label] += rows.shape[0] - counts[:, :, label].sum(axis=1)
    joint = counts / len(y)

    def entropy(shares: np.ndarray) -> np.ndarray:
        return -xlogy(shares, shares).sum(axis=tuple(range(1, shares.ndim)))

    return entropy(joint.sum(axis=1)) + entropy(joint.sum(axis=2)) - entropy(joint)


def rank(train: pa.Table, features: list[str], measure: Measure) -> dict[str, float]:
    """Each feature's weight, highest first: the sum over its columns, less the same for shuffled clicks.

    Without that, thousands of terms that mean nothing would add up to the strongest feature.
    """
    y, weights = targets(train), {}
    shuffled = np.random.default_rng(0).permutation(y)
    for name in features:
        x = Encoder.fit(train, [name]).encode(train)
        weights[name] = max(0.0, float(measure(x, y).sum() - measure(x, shuffled).sum()))
    return dict(sorted(weights.items(), key=lambda item: (-item[1], item[0])))


def fit_filtered(
    learner: Learner, measure: Measure, train: pa.Table, validation: pa.Table, features: list[str]
) -> Model:
    """The learner on the top quarter, half or three quarters of the features, whichever validates best."""
    ranked = list(rank(train, features, measure))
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
