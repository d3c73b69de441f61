"""One stock scikit-learn model a label, each fitted on every theme, in a process a core."""

import time
import warnings
from collections.abc import Iterable

import numpy as np
from joblib import Parallel, delayed
from scipy import sparse
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression, SGDClassifier

from interest_tasks.threads import CORES

USUAL = "`LogisticRegression`"
MODELS = {
    USUAL: LogisticRegression(C=10),
    "liblinear's dual": LogisticRegression(C=10, solver="liblinear", dual=True, tol=1, random_state=0),
    "one epoch of `SGDClassifier`": SGDClassifier(
        "log_loss", alpha=1e-6, max_iter=1, tol=None, random_state=0
    ),
}

Examples = tuple[sparse.csr_array, np.ndarray]
"""A label's positive rows, and which of all the themes are its negatives."""


def fit(themes: sparse.csr_array, labels: Iterable[Examples]) -> dict[str, tuple[float, np.ndarray]]:
    """For each model, its CPU seconds and its weights (features x labels).

    Only the calls to `fit` are timed.
    """
    fitted = Parallel(CORES)(delayed(_fit_label)(themes, *examples) for examples in labels)
    return {
        name: (sum(one[name][0] for one in fitted), np.column_stack([one[name][1] for one in fitted]))
        for name in MODELS
    }


def _fit_label(
    themes: sparse.csr_array, positives: sparse.csr_array, negative: np.ndarray
) -> dict[str, tuple[float, np.ndarray]]:
    rows = sparse.vstack([positives, themes[negative]], "csr", np.float64)
    rows.indices, rows.indptr = sparse.safely_cast_index_arrays(rows)
    target = np.arange(rows.shape[0]) < positives.shape[0]
    results = {}
    for name, model in MODELS.items():
        start = time.process_time()
        with warnings.catch_warnings(action="ignore"):
            weights = clone(model).fit(rows, target).coef_[0]
        results[name] = (time.process_time() - start, weights)
    return results
