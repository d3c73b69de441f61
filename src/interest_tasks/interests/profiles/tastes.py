"""What a user's other words say about a label: a ridge regression that may not use the label's own words."""

from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse

from interest_tasks.interests.histories import Histories
from interest_tasks.interests.keywords import Groups, match
from interest_tasks.interests.labels.candidates import terms_in

MAX_TERMS = 3000
MAX_USERS = 4000
PENALTY = 30


class Tastes(NamedTuple):
    terms: np.ndarray
    rarity: np.ndarray
    weights: np.ndarray
    """Terms x labels, scaled so that predictions have a spread of 1."""
    centre: np.ndarray


def fit(histories: Histories, groups: Groups, barred: np.ndarray) -> Tastes:
    """Learn from the users with the most words."""
    used = histories.by_user(histories.search_terms)
    users = np.bincount(used.indices, minlength=histories.width) * ~barred
    terms = np.sort(np.argsort(-users, kind="stable")[: min(MAX_TERMS, np.count_nonzero(users))])
    rarity = np.log((histories.users + 1) / users[terms]).astype(np.float32)
    used = used[:, terms]
    chosen = np.sort(np.argsort(-np.diff(used.indptr), kind="stable")[:MAX_USERS])
    rows = _rows(used[chosen], rarity)
    typed = histories.by_user(match(histories.offsets, histories.terms, groups))[chosen].toarray()
    target = np.sqrt(
        np.log1p(typed) / np.sqrt(np.maximum(np.diff(rows.indptr), 1, dtype=np.float32))[:, None]
    )
    weights = np.zeros((len(terms), len(groups)), np.float32)
    if len(terms):
        dense = rows.toarray()
        dense -= dense.mean(axis=0)
        gram = dense.T @ dense
        gram[np.diag_indices_from(gram)] += PENALTY
        factor = linalg.cho_factor(gram, overwrite_a=True, check_finite=False)
        weights = linalg.cho_solve(factor, dense.T @ (target - target.mean(axis=0)))
        # The solution with some weights held at zero follows from the same columns of the inverse.
        own = terms_in(groups, histories.width)[:, terms]
        held = np.unique(own.indices)
        units = np.zeros((len(terms), len(held)), np.float32)
        units[held, np.arange(len(held))] = 1
        inverse = linalg.cho_solve(factor, units)
        for label, words in enumerate(np.split(own.indices, own.indptr[1:-1])):
            columns = inverse[:, np.searchsorted(held, words)]
            weights[:, label] -= columns @ np.linalg.solve(columns[words], weights[words, label])
    predicted = rows @ weights
    spread = predicted.std(axis=0) + np.float32(1e-6)
    return Tastes(terms, rarity, np.ascontiguousarray(weights / spread), predicted.mean(axis=0) / spread)


def predict(model: Tastes, histories: Histories) -> np.ndarray:
    """Users x labels, in standard deviations from the average user."""
    used = histories.by_user(histories.search_terms)[:, model.terms]
    return _rows(used, model.rarity) @ model.weights - model.centre


def _rows(used: sparse.csr_array, rarity: np.ndarray) -> sparse.csr_array:
    rows = used.sorted_indices()
    rows.data = np.sqrt(np.log1p(rows.data)) * rarity[rows.indices]
    lengths = np.sqrt(rows.power(2).sum(axis=1)) + np.float32(1e-6)
    rows.data /= np.repeat(lengths, np.diff(rows.indptr))
    return rows
