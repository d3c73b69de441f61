"""Fit the ad model: the trees on the training window, and their calibration on the validation window."""

from dataclasses import dataclass

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier

from interest_tasks.clicks.ads.features import NAMES
from interest_tasks.clicks.ads.model import NODE, AdModel, walk
from interest_tasks.clicks.ads.records import SLOTS
from interest_tasks.clicks.models.calibration import Calibration

UNCLICKED_PER_CLICK = 8
LEAST_UNCLICKED = 50_000
"""The trees learn from every click, and from this many impressions without one. Calibration corrects for it."""
SLOT = NAMES.index("slot")
_PRIOR_CLICKS = 10
"""A slot with few clicks keeps the effect that the trees gave it."""


@dataclass(frozen=True)
class Sample:
    x: np.ndarray
    clicked: np.ndarray

    @property
    def slots(self) -> np.ndarray:
        return self.x[:, SLOT].astype(int)


def fit(train: Sample, validation: Sample, top_slot: int, left_out: list[str]) -> AdModel:
    """Both samples hold impressions with and without a click."""
    columns = np.array([column for column, name in enumerate(NAMES) if name not in left_out])
    nodes, roots = _flatten(_fit_trees(train, validation, columns), columns)
    # A tree reads either the slot alone or never, so the slot's trees are a table.
    of_slot = nodes["feature"][roots] == SLOT
    probes = np.zeros((SLOTS, len(NAMES)), np.float32)
    probes[:, SLOT] = range(SLOTS)
    effects = walk(nodes, roots[of_slot], probes)
    roots, y = roots[~of_slot], validation.clicked
    appeal = np.r_[walk(nodes, roots, train.x), walk(nodes, roots, validation.x)]
    slots, clicked = np.r_[train.slots, validation.slots], np.r_[train.clicked, y]
    effects += _unlearnt(appeal + effects[slots], slots, clicked)
    scores = (appeal + effects[slots])[len(train.x) :]
    scaling = Calibration.fit(scores, y).drawn_towards(clicked.mean(), y)
    nodes["value"][nodes["feature"] < 0] *= scaling.slope
    nodes["value"][0] += scaling.intercept + scaling.slope * effects[top_slot]
    return AdModel(nodes, roots, scaling.slope * (effects - effects[top_slot]))


def _unlearnt(scores: np.ndarray, slots: np.ndarray, clicked: np.ndarray) -> np.ndarray:
    """What each slot's effect still lacks. Only a fifth of the trees are offered the slot, and boosting stops early."""
    chances = Calibration.fit(scores, clicked).probabilities(scores)
    made, expected = (np.bincount(slots, clicks, SLOTS) + _PRIOR_CLICKS for clicks in (clicked, chances))
    seen = np.unique(slots)
    return np.interp(range(SLOTS), seen, np.log(made / expected)[seen])


def _fit_trees(train: Sample, validation: Sample, columns: np.ndarray) -> HistGradientBoostingClassifier:
    clicks = train.clicked.sum()
    share = max(UNCLICKED_PER_CLICK * clicks, LEAST_UNCLICKED) / (len(train.x) - clicks)
    (x, y), (x_val, y_val) = (_thinned(sample, columns, share) for sample in (train, validation))
    trees = HistGradientBoostingClassifier(
        # More clicks can fill more leaves.
        max_leaf_nodes=int(np.clip(clicks // 900, 6, 63)),
        min_samples_leaf=50,
        l2_regularization=30,
        learning_rate=0.1,
        max_iter=300,
        max_features=0.2,
        max_bins=63,
        interaction_cst=[[SLOT]],  # The other columns form a group of their own.
        early_stopping=True,
        n_iter_no_change=10,
        tol=3e-4 * y.mean(),
        random_state=0,
    )
    return trees.fit(x, y, X_val=x_val, y_val=y_val)


def _thinned(sample: Sample, columns: np.ndarray, share: float) -> tuple[np.ndarray, np.ndarray]:
    kept = sample.clicked | (np.random.default_rng(0).random(len(sample.x)) < share)
    return sample.x[np.ix_(kept, columns)], sample.clicked[kept]


def _flatten(trees: HistGradientBoostingClassifier, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """All the nodes, and each tree's root. The first tree is one leaf: the score that boosting starts from."""
    parts, roots = [np.array([(-1, 0, 0, trees._baseline_prediction.item())], NODE)], [0]
    for (tree,) in trees._predictors:
        roots.append(roots[-1] + len(parts[-1]))
        nodes, leaf = np.zeros(len(tree.nodes), NODE), tree.nodes["is_leaf"] == 1
        nodes["feature"] = np.where(leaf, -1, columns[tree.nodes["feature_idx"]])
        nodes["left"], nodes["right"] = tree.nodes["left"] + roots[-1], tree.nodes["right"] + roots[-1]
        # Features are 32-bit, so a threshold that is rounded down splits them as it did.
        exact = tree.nodes["num_threshold"]
        near = exact.astype(np.float32)
        nodes["value"] = np.where(
            leaf, tree.nodes["value"], np.where(near > exact, np.nextafter(near, -np.inf), near)
        )
        parts.append(nodes)
    return np.concatenate(parts), np.array(roots)
