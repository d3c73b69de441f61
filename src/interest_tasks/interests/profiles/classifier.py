"""From a theme's terms to its labels, learnt from the themes themselves (section 4.3 of the first paper)."""

import threading
import warnings
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import expit, logit

from interest_tasks import threads
from interest_tasks.interests.keywords import Groups
from interest_tasks.interests.labels.candidates import Synopses, terms_in

MAX_FEATURES = 60_000
MAX_THEMES = 1000
"""The most themes about a label that it is learnt from."""
QUERIES_A_THEME = 2
NEGATIVES_A_POSITIVE = 100
MIN_NEGATIVES, MAX_NEGATIVES = 2000, 20_000
HARD_SHARE = 0.15
"""Of a label's negatives, those most like its positives, which teach nearly all that there is to learn."""
EASY_STEP = 10
"""Of the rest, one in this many is kept and stands for the others."""
FEW_NEGATIVES = 1000
"""So few are all kept."""
LEAST_SURE = 0.1
FAINTEST = 0.01
"""Lower probabilities count as none."""
_LIBLINEAR = threading.Lock()
"""Its random numbers are shared by all threads, so two fits at once would change each other's results."""


class Classifier(NamedTuple):
    features: np.ndarray
    """The ids of the terms that are features."""
    weights: np.ndarray
    """Features x labels."""
    bias: np.ndarray
    sure: np.ndarray
    """For each label, the probability that a theme plainly about it gets: few such themes spell it out."""


def choose_features(synopses: Synopses, min_queries: int, barred: np.ndarray) -> np.ndarray:
    queries = np.bincount(synopses.histories.search_terms.indices, minlength=len(barred))
    return np.flatnonzero((queries >= min_queries) & ~barred)[:MAX_FEATURES]


def fit(synopses: Synopses, groups: Groups, features: np.ndarray) -> Classifier:
    """One small model a label, which sees the rest of a theme and never the label's own words."""
    examples = _Examples.of(synopses, groups, features)
    with warnings.catch_warnings(action="ignore"):
        fitted = threads.each(partial(_fit_label, examples), range(len(groups)))
    weights, bias = (
        np.column_stack([one for one, _ in fitted]),
        np.array([one for _, one in fitted], np.float32),
    )
    rough = Classifier(features, weights, bias, np.ones_like(bias))
    some = np.array_split(examples.pool[:50_000], 10)
    chances = sparse.vstack(threads.each(lambda rows: predict(rough, synopses.counts[rows]), some), "csr")
    sure = np.maximum(chances.power(2).sum(axis=0) / np.maximum(chances.sum(axis=0), 1e-6), LEAST_SURE)
    return rough._replace(sure=sure)


def _fit_label(examples: "_Examples", label: int) -> tuple[np.ndarray, float]:
    from sklearn import config_context
    from sklearn.linear_model import LogisticRegression

    positives, positive_share = examples.positives(label)
    negatives, stand_for, negative_share = examples.negatives(label, positives)
    if not (positives.shape[0] and negatives.shape[0]):
        return np.zeros(positives.shape[1], np.float32), -30
    rows = sparse.vstack([positives, negatives], "csr", np.float64)
    target = np.arange(rows.shape[0]) < positives.shape[0]
    weight = np.concatenate([np.ones(positives.shape[0]), stand_for])
    # Four passes rank held-out themes as well as a converged fit does, but leave the intercept rough.
    model = LogisticRegression(
        solver="liblinear", dual=True, C=5, max_iter=4, intercept_scaling=3, random_state=0
    )
    with config_context(assume_finite=True, skip_parameter_validation=True), _LIBLINEAR:
        model.fit(rows, target, weight)
    logits, intercept = rows @ model.coef_[0], model.intercept_[0]
    for _ in range(4):
        chances = expit(logits + intercept)
        expected, spread = (weight * chances).sum(), (weight * chances * (1 - chances)).sum()
        intercept += np.clip((positives.shape[0] - expected) / (spread + 1e-9), -1, 1)
    # Undo the sampling, which made the label look commoner than it is.
    return model.coef_[0].astype(np.float32), intercept + np.log(negative_share / positive_share)


def predict(model: Classifier, themes: sparse.csr_array) -> sparse.csr_array:
    """Themes x labels: about 1 for a theme that is plainly about the label."""
    logits = _unit_rows(themes[:, model.features]) @ model.weights
    rows, labels = np.divmod(
        np.flatnonzero(logits > np.float32(logit(FAINTEST)) - model.bias), len(model.bias)
    )
    probabilities = expit(logits[rows, labels] + model.bias[labels]) / model.sure[labels]
    return sparse.csr_array((probabilities, (rows, labels)), shape=logits.shape)


@dataclass(frozen=True)
class _Examples:
    themes: sparse.csr_array
    queries: sparse.csr_array
    theme_queries: sparse.csr_array
    about: sparse.csc_array
    holding: sparse.csc_array
    theme_of: np.ndarray
    own: sparse.csc_array
    pool: np.ndarray
    """Themes in a fixed random order: a label's negatives are the first that do not hold it."""
    pool_rows: sparse.csr_array
    usual: np.ndarray
    """The mean of those rows."""

    @classmethod
    def of(cls, synopses: Synopses, groups: Groups, features: np.ndarray) -> "_Examples":
        h = synopses.histories
        (themes, _), queries, holding = threads.together(
            lambda: (synopses.counts[:, features], synopses.top),  # `about` wants it next.
            lambda: h.search_terms[:, features],
            lambda: synopses.holding(groups),
        )
        pool = np.random.default_rng(0).permutation(np.flatnonzero(synopses.sizes))
        pool_rows = _unit_rows(themes[pool[:MAX_NEGATIVES]])
        return cls(
            themes,
            queries,
            h.theme_searches,
            synopses.about(groups, 1, holding).tocsc(),
            holding.tocsc(),
            h.theme,
            terms_in(groups, h.width)[:, features].T,
            pool,
            pool_rows,
            pool_rows.sum(axis=0) / max(pool_rows.shape[0], 1) + np.float32(1e-5),
        )

    def positives(self, label: int) -> tuple[sparse.csr_array, float]:
        """Each theme about the label, that theme without the queries that name it, and some of its queries alone.

        The last are for the many themes of one query. The label's own words are hidden in all.
        """
        every = _column(self.about, label)
        themes = _evenly(every, MAX_THEMES)
        others = self.theme_queries[themes]
        alone = _evenly(others.indices, QUERIES_A_THEME * len(themes))
        others.data[np.isin(others.indices, _column(self.holding, label), kind="table")] = 0
        rows = sparse.vstack([self.themes[themes], others @ self.queries, self.queries[alone]], "csr")
        rows.data[np.isin(rows.indices, _column(self.own, label))] = 0
        rows.eliminate_zeros()
        return _unit_rows(rows[np.diff(rows.indptr) > 0]), len(themes) / max(len(every), 1)

    def negatives(
        self, label: int, positives: sparse.csr_array
    ) -> tuple[sparse.csr_array, np.ndarray, float]:
        """Rows, how many sampled themes each stands for, and the share of all themes that was sampled."""
        count = positives.shape[0]
        size = min(max(NEGATIVES_A_POSITIVE * count, MIN_NEGATIVES), MAX_NEGATIVES, len(self.pool))
        holders = self.theme_of[_column(self.holding, label)]
        rows = np.flatnonzero(~np.isin(self.pool[:size], holders, kind="table"))
        typical = np.bincount(positives.indices, positives.data, len(self.usual)) / max(count, 1)
        likeness = (self.pool_rows @ np.log1p(typical / self.usual).astype(np.float32))[rows]
        hard = (
            likeness > np.quantile(likeness, 1 - HARD_SHARE) if len(rows) > FEW_NEGATIVES else likeness >= 0
        )
        kept = hard | (np.arange(len(rows)) % EASY_STEP == 0)
        return self.pool_rows[rows[kept]], np.where(hard, 1, EASY_STEP)[kept], size / max(len(self.pool), 1)


def _unit_rows(counts: sparse.csr_array) -> sparse.csr_array:
    """Binary features scaled to length 1, so that a large theme is not about everything."""
    lengths = np.diff(counts.indptr)
    values = np.repeat(1 / np.sqrt(np.maximum(lengths, 1), dtype=np.float32), lengths)
    entries = (values, counts.indices.astype(np.int32), counts.indptr.astype(np.int32))
    return sparse.csr_array(entries, shape=counts.shape)


def _column(matrix: sparse.csc_array, column: int) -> np.ndarray:
    return matrix.indices[matrix.indptr[column] : matrix.indptr[column + 1]]


def _evenly(items: np.ndarray, most: int) -> np.ndarray:
    return items if len(items) <= most else items[np.arange(most) * len(items) // most]
