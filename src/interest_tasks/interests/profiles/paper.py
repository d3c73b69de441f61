"""The classifier of `--method paper`: equations 1 and 2 of the first paper (section 4.3), as printed."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import minimize

from interest_tasks import ragged
from interest_tasks.interests.histories import Histories
from interest_tasks.interests.keywords import Groups
from interest_tasks.interests.labels.candidates import Synopses
from interest_tasks.interests.profiles.evidence import Affinities, Evidence, ages

MAX_FEATURES = 60_000
MAX_EXAMPLES = 120_000
"""About as many as the paper had."""
MAX_STEPS = 100
"""Equation 2 has no penalty, so weights that tell labels apart without error would grow for ever."""
REMEMBERED_STEPS = 3
"""L-BFGS keeps two arrays as large as the weights for each."""
EXAMPLES_AT_ONCE = 10_000
"""With 500 labels, their probabilities take 40 MB."""
NEVER = -30
"""The bias of a label with no example."""
FAINTEST = 0.001
"""No runner-up is stored below this share of the threshold."""


class Classifier(NamedTuple):
    features: np.ndarray
    """The ids of the terms that are features."""
    weights: np.ndarray
    """Features x labels."""
    bias: np.ndarray


def choose_features(synopses: Synopses, min_queries: int, barred: np.ndarray) -> np.ndarray:
    queries = np.bincount(synopses.histories.search_terms.indices, minlength=len(barred))
    return np.flatnonzero((queries >= min_queries) & ~barred)[:MAX_FEATURES]


def fit(synopses: Synopses, groups: Groups, features: np.ndarray, min_queries: int) -> Classifier:
    """One example for each label in each synopsis, with the theme's terms as binary features."""
    themes, labels = synopses.about(groups, min_queries).sorted_indices().nonzero()
    some = np.linspace(0, len(themes), min(len(themes), MAX_EXAMPLES), endpoint=False, dtype=int)
    examples = synopses.counts[themes[some]][:, features].sign()
    seen, answers = np.unique(labels[some], return_inverse=True)
    used = np.unique(examples.indices)

    weights = np.zeros((len(features), len(groups)), np.float32)
    bias = np.full(len(groups), NEVER, np.float32)
    # With one label there is nothing to tell it from, and every theme would get it.
    if len(seen) > 1 and len(used):
        weights[np.ix_(used, seen)], bias[seen] = most_likely(examples[:, used], answers)
    return Classifier(features, weights, bias)


def predict(model: Classifier, themes: sparse.csr_array) -> np.ndarray:
    """Themes x labels: the probability that the theme is about the label."""
    return np.exp(_log_probabilities(themes[:, model.features].sign() @ model.weights + model.bias))


def affinities(model: Classifier, threshold: float, block: Histories, today: int) -> Affinities:
    """Section 3.2: a user has a label when any one of their themes reaches the threshold."""
    chances = predict(model, block.by_theme(block.search_terms))
    best = np.maximum.reduceat(chances, ragged.runs(block.theme_user)[:-1])

    search, label = sparse.csr_array(chances >= threshold)[block.theme].nonzero()
    latest, earliest = np.full(best.shape, np.iinfo(np.int32).max), np.full(best.shape, -1)
    age = ages(block, today)[search]
    np.minimum.at(latest, (block.user[search], label), age)
    np.maximum.at(earliest, (block.user[search], label), age)

    cells = user, label = np.nonzero(best >= FAINTEST * threshold)
    score = best[cells]
    return Affinities(
        user, label, score, score >= threshold, np.minimum(latest, earliest)[cells], earliest[cells]
    )


def weigh(model: Classifier, threshold: float, block: Histories) -> Evidence:
    """Each search stands for its theme."""
    chances = predict(model, block.by_theme(block.search_terms))[block.theme]
    cells = search, label = np.nonzero(chances >= FAINTEST * threshold)
    on_topic = chances[cells] >= threshold
    return Evidence(search, label, on_topic, chances[cells], strength=chances[cells])


def most_likely(examples: sparse.csr_array, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Equation 2: the weights (features x labels) and biases under which the labels are likeliest."""
    # The biases are the weights of one more feature, which every example has.
    rows = sparse.hstack([examples, np.ones((len(labels), 1))], "csr", np.float64)
    start = np.zeros((rows.shape[1], labels.max() + 1))
    options = {"maxiter": MAX_STEPS, "maxcor": REMEMBERED_STEPS}
    found = minimize(_loss, start.ravel(), (rows, labels), method="L-BFGS-B", jac=True, options=options)
    best = found.x.reshape(start.shape)
    return best[:-1], best[-1]


def _loss(flat: np.ndarray, rows: sparse.csr_array, labels: np.ndarray) -> tuple[float, np.ndarray]:
    """The mean negative log-likelihood, and its gradient."""
    weights = flat.reshape(rows.shape[1], -1)
    loss, gradient = 0.0, np.zeros_like(weights)
    for start in range(0, len(labels), EXAMPLES_AT_ONCE):
        part = slice(start, start + EXAMPLES_AT_ONCE)
        logs = _log_probabilities(rows[part] @ weights)
        right = np.arange(len(logs)), labels[part]
        loss -= logs[right].sum()
        errors = np.exp(logs)
        errors[right] -= 1
        gradient += rows[part].T @ errors
    return loss / len(labels), gradient.ravel() / len(labels)


def _log_probabilities(logits: np.ndarray) -> np.ndarray:
    """The logarithm of equation 1: exp(logit) / (1 + the sum of exp(logit) over all labels)."""
    # Above and below the line are divided by the largest term, so that nothing overflows.
    top = logits.max(axis=1, keepdims=True, initial=0)
    return logits - top - np.log(np.exp(-top) + np.exp(logits - top).sum(axis=1, keepdims=True))
