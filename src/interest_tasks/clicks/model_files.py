"""Fitted objects on disk. skops rebuilds only the types listed here, so a file cannot bring code with it."""

import zipfile
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import skops.io
from scipy import sparse
from sklearn.ensemble._hist_gradient_boosting.predictor import TreePredictor
from sklearn.tree._tree import Tree

from interest_tasks.errors import UserError
from interest_tasks.storage.artifacts import Manifest
from interest_tasks.storage.workspace import Workspace

FILE = "fitted.skops"
_OURS = {
    "models.baselines": "Guess Markov",
    "models.calibration": "Calibration",
    "models.crf": "Chain",
    "models.learners": "Boosted Classifier Crf",
    "models.matrices": "Encoder",
    "models.selection": "Subspaces",
    "models.study": "Fitted Output",
    "topics.intents": "Intents",
    "topics.topics": "Topics",
}
TRUSTED = [
    "scipy.sparse._csr.csr_array",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    # skops does not trust trees, as compiled code follows their indices unchecked. `_check` checks them.
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.tree._tree.Tree",
    *(f"interest_tasks.clicks.{module}.{name}" for module, names in _OURS.items() for name in names.split()),
]


def save(folder: Path, fitted: object) -> None:
    skops.io.dump(fitted, folder / FILE, compression=zipfile.ZIP_DEFLATED)


def load(ws: Workspace, manifest: Manifest) -> Any:
    stored = ws.fs.cat_file(ws.url(manifest, FILE))
    try:
        fitted = skops.io.loads(stored, trusted=TRUSTED)
        _check(fitted, 0, set())
    except (TypeError, ValueError, KeyError, zipfile.BadZipFile, zlib.error):
        raise UserError(
            f"{ws.url(manifest, FILE)} is damaged, or is not a click model, and was not loaded. Delete "
            "manifests/clicks in the workspace, and run `interest-tasks clicks train` again."
        ) from None
    return fitted


def _check(part: Any, width: int, seen: set[int]) -> None:
    """Raise ValueError if any index in `part` points outside its array. `width` is its estimator's input."""
    if isinstance(part, TreePredictor):
        nodes = part.nodes
        if nodes["is_categorical"].any():
            raise ValueError("no feature is categorical")
        _check_tree(nodes["is_leaf"] == 0, nodes["left"], nodes["right"], nodes["feature_idx"], width)
    elif isinstance(part, Tree):
        _check_tree(part.children_left != -1, part.children_left, part.children_right, part.feature, width)
    elif sparse.issparse(part):
        part.check_format()
    elif id(part) not in seen:
        seen.add(id(part))
        for inner in _contents(part):
            _check(inner, getattr(part, "n_features_in_", width), seen)


def _contents(part: Any) -> Iterable[Any]:
    if isinstance(part, np.ndarray):
        return part.flat if part.dtype == object else ()
    if isinstance(part, list | tuple):
        return part
    return (part if isinstance(part, dict) else getattr(part, "__dict__", {})).values()


def _check_tree(
    splits: np.ndarray, left: np.ndarray, right: np.ndarray, feature: np.ndarray, width: int
) -> None:
    """Children come after their parent, so every path ends at a leaf."""
    children, features = np.stack([left, right])[:, splits], feature[splits]
    onward = (np.flatnonzero(splits) < children) & (children < len(splits))
    if not (len(splits) and onward.all() and ((features >= 0) & (features < width)).all()):
        raise ValueError("a tree points outside itself")
