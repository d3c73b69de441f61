"""Discounted pointwise mutual information between terms (section 4.1 of the first paper)."""

from typing import NamedTuple

import numpy as np


class Similarity(NamedTuple):
    """The dPMI matrix. Ids run from the commonest term, and a row holds only commoner terms, so the rows
    that every user needs are the shortest."""

    offsets: np.ndarray
    partners: np.ndarray
    scores: np.ndarray
    own: np.ndarray
    """Each term with itself. One more entry at the end serves every term that the model does not know."""


def dpmi(together: np.ndarray, first: np.ndarray, second: np.ndarray, total: int) -> np.ndarray:
    """`together` is P(a, b); `first` and `second` sum P over each term's partners; `total` is N."""
    together, rarer = together.astype(np.float64), np.minimum(first, second).astype(np.float64)
    pmi = np.log(together * total / first / second)
    return (pmi * together / (together + 1) * rarer / (rarer + 1)).astype(np.float32)


def own_dpmi(pairings: np.ndarray, total: int) -> np.ndarray:
    """Each term with itself, and then an unknown term, which counts as seen once."""
    seen = np.append(np.maximum(pairings, 1), 1)
    return dpmi(seen, seen, seen, max(total, 2))


def least_count(counts: np.ndarray, most: int) -> int:
    """The lowest cut that leaves at most `most` of the counts at or above it."""
    if len(counts) <= most:
        return 1
    return int(np.searchsorted(np.cumsum(np.bincount(counts)), len(counts) - most)) + 1
