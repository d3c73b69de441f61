"""The models that learn from features. Each `fit_*` is a `Learner`."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import pyarrow as pa
from scipy.special import logit
from sklearn.ensemble import GradientBoostingClassifier, HistGradientBoostingClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.kernel_approximation import Nystroem
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

from interest_tasks.clicks.feature_list import FEATURES
from interest_tasks.clicks.models.calibration import calibrated_loss
from interest_tasks.clicks.models.crf import Chain
from interest_tasks.clicks.models.matrices import Encoder, dense, session_starts, targets

KERNEL_SEARCHES = 40_000
KERNEL_LANDMARKS = 300
UNCLICKED_PER_CLICK = 8
"""Boosted trees learn from this many searches without a click for each one with. More add next to nothing."""
LEAST_UNCLICKED = 50_000
BOOSTED_COLUMNS = 64
PILOT_SEARCHES = 30_000


class Model(Protocol):
    def score(self, searches: pa.Table) -> np.ndarray:
        """For whole sessions in order, a number for each search that rises with its chance of a click."""


Learner = Callable[..., Model]
"""`(train, validation, features, like=None)`. With `like`, an earlier fit, it reuses that one's settings."""


@dataclass(frozen=True)
class Crf:
    encoder: Encoder
    chain: Chain
    penalty: float

    def score(self, searches: pa.Table) -> np.ndarray:
        x = self.encoder.encode(searches)
        return _log_odds(self.chain.click_probabilities(x, session_starts(searches)))


@dataclass(frozen=True)
class Classifier:
    encoder: Encoder
    estimator: Any

    def score(self, searches: pa.Table) -> np.ndarray:
        x = self.encoder.encode(searches)
        if hasattr(self.estimator, "decision_function"):
            return self.estimator.decision_function(x)
        # A leaf that had no click in training makes one unlikely, not impossible.
        return _log_odds(self.estimator.predict_proba(x)[:, 1], least=1e-3)


@dataclass(frozen=True)
class Boosted:
    features: list[str]
    columns: np.ndarray
    trees: HistGradientBoostingClassifier

    def score(self, searches: pa.Table) -> np.ndarray:
        x = dense(searches, [name for name in self.features if name in FEATURES])
        # A model of workspace format 1 has interests as its last columns. It takes them as unknown.
        x = np.pad(x, [(0, 0), (0, max(0, self.columns.max() + 1 - x.shape[1]))], constant_values=np.nan)
        return self.trees.decision_function(x[:, self.columns])


def fit_crf(train: pa.Table, validation: pa.Table, features: list[str], like: Crf | None = None) -> Crf:
    encoder, x = Encoder.fit(train, features)
    data = x, targets(train), session_starts(train)
    penalties = [like.penalty] if like else [1.0, 4.0, 16.0]
    return best([Crf(encoder, Chain.fit(*data, penalty), penalty) for penalty in penalties], validation)


def fit_linear_svm(train: pa.Table, validation: pa.Table, features: list[str]) -> Classifier:
    return _grid_search([_svm(c) for c in (0.003, 0.03, 0.3)], train, validation, features)


def fit_rbf_svm(
    train: pa.Table, validation: pa.Table, features: list[str], like: Classifier | None = None
) -> Classifier:
    """An exact kernel costs the square of the rows, so this is Nyström's approximation, on a sample."""
    grid = [(gamma, c) for gamma in (0.01, 0.05, 0.25) for c in (0.3, 3.0)]
    if like:
        grid = [(like.estimator[0].gamma, like.estimator[1].C)]
    sample = train.take(_even_sample(targets(train), KERNEL_SEARCHES))
    landmarks = min(KERNEL_LANDMARKS, len(sample))
    candidates = [
        make_pipeline(Nystroem(gamma=gamma, n_components=landmarks, random_state=0), _svm(c))
        for gamma, c in grid
    ]
    return _grid_search(candidates, sample, validation, features)


def fit_tree(train: pa.Table, validation: pa.Table, features: list[str]) -> Classifier:
    candidates = [
        DecisionTreeClassifier(criterion="entropy", min_samples_leaf=leaf, max_depth=40, random_state=0)
        for leaf in (50, 400)
    ]
    return _grid_search(candidates, train, validation, features)


def fit_network(train: pa.Table, validation: pa.Table, features: list[str]) -> Classifier:
    candidates = [
        MLPClassifier((16,), alpha=0.01, batch_size=min(256, len(train)), max_iter=epochs, random_state=0)
        for epochs in (2, 6, 18)
    ]
    return _grid_search(candidates, train, validation, features)


def fit_boosted(train: pa.Table, validation: pa.Table, features: list[str]) -> Boosted:
    """Where clicks are rare, it learns from only some unclicked searches. Calibration corrects for that."""
    clicks = targets(train).sum()
    share = max(UNCLICKED_PER_CLICK * clicks, LEAST_UNCLICKED) / (len(train) - clicks)
    x, y = _sample(train, features, share)
    x_val, y_val = _sample(validation, features, share)
    columns = _useful_columns(x, y)
    trees = HistGradientBoostingClassifier(
        # More clicks can fill more leaves, and where clicks are rare a leaf needs more searches.
        max_leaf_nodes=int(np.clip(y.sum() // 700, 6, 48)),
        min_samples_leaf=int(np.clip(min(20 / y.mean(), len(y) / 100), 50, 300)),
        l2_regularization=30,
        random_state=0,
        learning_rate=0.1,
        max_iter=400,
        max_features=0.3,
        max_bins=63,
        early_stopping=True,
        n_iter_no_change=10,
        tol=1e-3 * y.mean(),
    )
    return Boosted(features, columns, trees.fit(x[:, columns], y, X_val=x_val[:, columns], y_val=y_val))


def best(candidates: list[Any], validation: pa.Table) -> Any:
    if len(candidates) == 1:
        return candidates[0]
    return min(candidates, key=lambda model: calibrated_loss(model.score(validation), targets(validation)))


def _sample(searches: pa.Table, features: list[str], share: float) -> tuple[np.ndarray, np.ndarray]:
    """The columns and targets of every search with a click, and of a share of the others."""
    kept = targets(searches) | (np.random.default_rng(0).random(len(searches)) < share)
    return dense(searches.filter(kept), features), targets(searches)[kept]


def _useful_columns(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Those that matter most in a quick fit on a sample. Training slows with every column, used or not."""
    rows = _even_sample(y, PILOT_SEARCHES)
    sample = x[rows]
    varied = np.flatnonzero(np.fmax.reduce(sample) > np.fmin.reduce(sample))
    # Only this kind of boosted trees reports importances. It takes no NaN, and no feature is negative.
    pilot = GradientBoostingClassifier(n_estimators=30, learning_rate=0.3, subsample=0.4, random_state=0)
    pilot.set_params(max_depth=5, min_samples_leaf=30, max_features=0.15)
    importances = pilot.fit(np.nan_to_num(sample[:, varied], nan=-1), y[rows]).feature_importances_
    return np.sort(varied[np.argsort(-importances, kind="stable")[:BOOSTED_COLUMNS]])


def _even_sample(y: np.ndarray, most: int) -> np.ndarray:
    """Row numbers, with the same share of clicks as in `y`, and at least one."""
    return np.argsort(~y, kind="stable")[:: 1 + len(y) // most]


def _svm(c: float) -> LinearSVC:
    """Solving the dual problem, at liblinear's default tolerance, is ten times as fast as the primal."""
    return LinearSVC(C=c, dual=True, tol=0.1, max_iter=100, random_state=0)


def _grid_search(grid: list[Any], train: pa.Table, validation: pa.Table, features: list[str]) -> Classifier:
    encoder, x = Encoder.fit(train, features)
    with warnings.catch_warnings():
        # Some candidates are meant to stop before they converge. The validation window judges them.
        warnings.simplefilter("ignore", ConvergenceWarning)
        return best([Classifier(encoder, estimator.fit(x, targets(train))) for estimator in grid], validation)


def _log_odds(probabilities: np.ndarray, least: float = 1e-9) -> np.ndarray:
    return logit(probabilities.clip(least, 1 - least))
