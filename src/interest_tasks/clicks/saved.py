"""Fitted objects on disk. skops rebuilds only the types listed here, so a file cannot bring code with it."""

import zipfile
from pathlib import Path
from typing import Any

import skops.io
from skops.io.exceptions import UntrustedTypesFoundException

from interest_tasks.errors import UserError
from interest_tasks.workspace import Manifest, Workspace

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
    # skops leaves trees out because their node indices are unchecked. A forged one can read out of bounds.
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.tree._tree.Tree",
    *(f"interest_tasks.clicks.{module}.{name}" for module, names in _OURS.items() for name in names.split()),
]


def save(folder: Path, fitted: object) -> None:
    skops.io.dump(fitted, folder / FILE, compression=zipfile.ZIP_DEFLATED)


def load(ws: Workspace, manifest: Manifest) -> Any:
    try:
        return skops.io.loads(ws.fs.cat_file(ws.url(manifest, FILE)), trusted=TRUSTED)
    except (UntrustedTypesFoundException, zipfile.BadZipFile):
        raise UserError(
            f"{ws.url(manifest, FILE)} is damaged, or is not a click model, and was not loaded. Delete "
            "manifests/clicks in the workspace, and run `interest-tasks clicks train` again."
        ) from None
