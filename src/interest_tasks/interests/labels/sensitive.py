"""Which terms give away something that nobody should be targeted on.

A word list is only the seed: a term is sensitive too when the themes that hold it are.
"""

from functools import cache

import numpy as np
from scipy import sparse

from interest_tasks.interests.histories import Histories
from interest_tasks.text import wordlists
from interest_tasks.text.tokens import listed_keys

SHARE = 0.3
"""A word or label is sensitive when, for its average user, this share of the queries around it are."""
CERTAIN = 0.5
"""At this share a word counts as listed, and makes its own company sensitive in turn."""


@cache
def listed(language: str) -> frozenset[str]:
    """The listed words and phrases, as terms joined by spaces."""
    topics = (path.stem for path in (wordlists.FOLDER / "sensitive").glob("*.txt"))
    return frozenset(key for topic in topics for key in listed_keys(f"sensitive/{topic}", language))


def holds(key: str, language: str) -> bool:
    """Whether any run of a key's terms is listed."""
    terms = key.split()
    runs = {" ".join(terms[i:j]) for i in range(len(terms)) for j in range(i + 1, min(i + 4, len(terms)) + 1)}
    return not runs.isdisjoint(listed(language))


def exposure(queries: Histories, flagged: np.ndarray, holding: sparse.csr_array) -> np.ndarray:
    """For each column of `holding` (queries x anything), how sensitive its surroundings are, from 0 to 1.

    A query's surroundings are itself and its theme, in equal parts. Each user counts once.
    """
    theme_share = np.bincount(queries.theme, flagged) / np.maximum(np.bincount(queries.theme), 1)
    around = np.maximum(theme_share[queries.theme], (theme_share[queries.theme] + flagged) / 2)
    # A query alone in its theme, with no listed word, says nothing either way.
    telling = (np.bincount(queries.theme)[queries.theme] > 1) | flagged
    per_use = queries.by_user(holding).tocsc().power(-1.0)
    shares, users = (
        queries.by_user(holding, weights.astype(np.float32))
        .tocsc()
        .multiply(per_use)
        .sum(axis=0, dtype=np.float64)
        for weights in (around, telling)
    )
    return shares / np.maximum(users, 1)
