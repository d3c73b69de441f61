"""A reading of queries, averaged over the people who typed a keyword and the rest of their themes."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from interest_tasks.interests import parameters
from interest_tasks.interests.histories import Histories


class Shares(NamedTuple):
    """One entry for each keyword."""

    company: np.ndarray
    """In the other queries of their themes. It is less when few people have any."""
    both: np.ndarray
    """In those, as far as there are any, and otherwise in the queries that hold it."""


def shares(queries: Histories, holding: sparse.csr_array, *readings: np.ndarray) -> list[Shares]:
    """For each column of queries x anything, and each of the queries' readings. Each user counts once."""
    held = queries.by_theme(holding).tocoo()
    others = np.bincount(queries.theme)[held.row] - held.data
    pair = queries.theme_user[held.row].astype(np.int64) << 32 | held.col
    _, same, repeats = np.unique(pair, return_inverse=True, return_counts=True)
    vote = 1 / repeats[same]
    users, with_company = (np.bincount(held.col, vote * who, holding.shape[1]) for who in (1, others > 0))
    trust = with_company / (with_company + parameters.COMPANY_DOUBT)

    def mean(values: np.ndarray) -> Shares:
        inside = queries.by_theme(sparse.diags_array(values) @ holding).tocsr()
        own = inside[held.row, held.col] if held.nnz else 0
        rest = (np.bincount(queries.theme, values)[held.row] - own) / np.maximum(others, 1)
        typed = np.bincount(held.col, vote * own / held.data, len(users)) / np.maximum(users, 1e-9)
        company = np.bincount(held.col, vote * rest, len(users)) / np.maximum(with_company, 1e-9)
        both = typed + parameters.COMPANY_SHARE * trust * (company - typed)
        return Shares(trust * company, both)

    return list(map(mean, readings))
