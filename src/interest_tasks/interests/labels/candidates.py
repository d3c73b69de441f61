"""Words and phrases that many users have a theme about (section 4.2 of the first paper)."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
from scipy import sparse

from interest_tasks import ragged
from interest_tasks.interests.histories import Histories
from interest_tasks.interests.keywords import Groups, Keyword, match
from interest_tasks.interests.parameters import ABSORBED_SHARE, PHRASE_SHARE
from interest_tasks.settings.interests import Labels

TOP_TERMS = 5


@dataclass(frozen=True)
class Cutoffs:
    min_theme_queries: int
    min_users: int
    min_feature_queries: int

    @classmethod
    def scaled(cls, histories: Histories, share: float, settings: Labels) -> Self:
        """The paper's 30, 100 and 20 were set for 580,000 heavy users. `share` is the sample's part of the log."""
        root = math.sqrt(histories.users)
        sizes = np.bincount(histories.theme[histories.latest])
        # Where most users search once or twice, the cut must still leave most queries in.
        typical = np.quantile(np.repeat(sizes, sizes), 1 / 3) if len(sizes) else 1
        return cls(
            settings.min_theme_queries or int(max(1, min(round(root / 6), typical, 30))),
            max(2, round(settings.min_users * share))
            if settings.min_users
            else min(round(4 + root / 6), 100),
            settings.min_feature_queries or min(max(round(root / 12), 2), 20),
        )


@dataclass(frozen=True)
class Synopses:
    """What each theme is about: the five terms that most of its distinct queries hold."""

    histories: Histories
    """Each user's distinct queries only."""

    @classmethod
    def of(cls, histories: Histories) -> Self:
        return cls(histories.select(histories.latest))

    @cached_property
    def counts(self) -> sparse.csr_array:
        return self.histories.by_theme(self.histories.search_terms)

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.histories.theme, minlength=self.histories.themes)

    @cached_property
    def top(self) -> sparse.csr_array:
        return ragged.largest(self.counts, TOP_TERMS).sign()

    def holding(self, groups: Groups) -> sparse.csr_array:
        """Queries x groups: 1 where the query holds one of the keywords."""
        return match(self.histories.offsets, self.histories.terms, groups)

    def about(
        self, groups: Groups, min_queries: int, holding: sparse.csr_array | None = None
    ) -> sparse.csr_array:
        """Themes x groups: 1 where a large enough theme holds a keyword, and a term of it is in the synopsis."""
        held = self.histories.by_theme(self.holding(groups) if holding is None else holding).sign()
        large = sparse.diags_array((self.sizes >= min_queries).astype(np.float32))
        about = (large @ held.multiply((self.top @ terms_in(groups, self.histories.width).T).sign())).tocsr()
        about.eliminate_zeros()
        return about

    def users(self, themes: sparse.csr_array) -> np.ndarray:
        """For each column, how many users have a marked theme."""
        owners = ragged.grouping(self.histories.theme_user, self.histories.users)
        return np.bincount((owners @ themes).indices, minlength=themes.shape[1])

    def words(self, min_queries: int, min_users: int) -> list[Keyword]:
        """The paper's candidates, most users first."""
        large = sparse.diags_array((self.sizes >= min_queries).astype(np.float32))
        users = self.users((large @ self.top).tocsr())
        return [
            (int(term),) for term in np.argsort(-users, kind="stable")[: np.count_nonzero(users >= min_users)]
        ]

    def phrases(self, min_users: int) -> tuple[list[Keyword], set[Keyword]]:
        """Pairs of terms that go together, and the words that mean little outside theirs."""
        h = self.histories
        query = ragged.owners(h.offsets)
        first, second = h.terms[:-1].astype(np.int64), h.terms[1:]
        adjacent = (query[:-1] == query[1:]) & (np.maximum(first, second) < h.width) & (first != second)
        coded = pa.array((first * h.width + second)[adjacent]).dictionary_encode()
        pairs, pair_of = coded.dictionary.to_numpy(), coded.indices.to_numpy()
        typed = ragged.incidence(pair_of, h.user[query[:-1][adjacent]], (len(pairs), h.users))
        first, second = np.divmod(pairs, h.width)
        # The square root keeps one user's many queries from deciding.
        word_use = h.by_user(h.search_terms).sqrt().sum(axis=0)
        shares = typed.sqrt().sum(axis=1) / np.stack([word_use[first], word_use[second]])
        found = np.flatnonzero((np.diff(typed.indptr) >= min_users) & (shares.max(axis=0) >= PHRASE_SHARE))
        found = found[np.argsort(pairs[found])]
        phrases: list[Keyword] = [(int(first[i]), int(second[i])) for i in found]
        absorbed = {
            phrase[side : side + 1]
            for phrase, i in zip(phrases, found, strict=True)
            for side in (0, 1)
            if shares[side, i] >= ABSORBED_SHARE
        }
        return phrases, absorbed


def terms_in(groups: Groups, width: int) -> sparse.csr_array:
    """Groups x terms: 1 for each term of each keyword."""
    lists = [[term for keyword in group for term in keyword] for group in groups]
    terms = np.array([term for one in lists for term in one], np.int32)
    return ragged.counts(ragged.offsets_of(np.array([len(one) for one in lists], int)), terms, width).sign()
