"""What else people search for in their themes about a label: the words that point to it, and its relatives."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from interest_tasks import ragged, threads
from interest_tasks.interests.keywords import Groups
from interest_tasks.interests.labels.candidates import Synopses, terms_in


@dataclass(frozen=True)
class Contexts:
    """Labels x terms, from the queries of a theme that do not hold the label. Each theme weighs the same."""

    halves: tuple[sparse.csr_array, sparse.csr_array]
    """From even and from odd users, so that each can check the other."""
    background: np.ndarray

    @classmethod
    def of(cls, synopses: Synopses, groups: Groups) -> Self:
        h = synopses.histories
        holding = synopses.holding(groups)
        about = synopses.about(groups, 2, holding)
        holding = holding.multiply(about[h.theme]).tocsr()
        weight = 1 / np.maximum(synopses.sizes, 1).astype(np.float64)

        def context_of(half: int) -> sparse.csr_array:
            theme_weight = weight * (h.theme_user % 2 == half)
            whole = (sparse.diags_array(theme_weight) @ about).T.tocsr() @ synopses.counts
            hidden = (sparse.diags_array(theme_weight[h.theme]) @ holding).T.tocsr() @ h.search_terms
            context = (whole - hidden).tocsr()
            context = (context - context.multiply(terms_in(groups, h.width))).tocsr()
            context.data[context.data < 1e-6] = 0
            context.eliminate_zeros()
            return context

        halves = threads.each(context_of, (0, 1))
        background = (weight * (synopses.sizes > 1)) @ synopses.counts + 1e-3
        return cls((halves[0], halves[1]), background / background.sum())

    @cached_property
    def both(self) -> sparse.csr_array:
        return self.halves[0] + self.halves[1]

    def strengths(self) -> sparse.csr_array:
        """Each term's part in what sets a context apart from the whole log."""
        # The geometric mean of the halves leaves out what only one person searched for.
        strength = self.halves[0].multiply(self.halves[1]).sqrt().tocsr()
        share = strength.data / (self.both.sum(axis=1) / 2)[ragged.owners(strength.indptr)]
        strength.data = share * np.maximum(np.log(share / self.background[strength.indices]), 0)
        strength.eliminate_zeros()
        return strength

    def similarities(self, own: sparse.csr_array) -> np.ndarray:
        """Cosines between contexts. Two labels are never in their own contexts, so their terms do not count."""
        vectors = ragged.largest(self.strengths(), 200)
        squares = vectors.power(2)
        lengths = squares.sum(axis=1)[:, None] - (squares @ own.T).toarray()
        cosines = (vectors @ vectors.T).toarray() / np.sqrt(np.maximum(lengths * lengths.T, 1e-12))
        np.fill_diagonal(cosines, 0)
        return cosines
