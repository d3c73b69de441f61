"""A vector for each common term and phrase. A query's vector is the sum of its parts', so it needs no encoder."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np
from scipy import sparse

from interest_tasks import ragged
from interest_tasks.interests.meaning.parts import hashes, weighted
from interest_tasks.text.tokens import Texts, Tokens, tokenise

ROWS_AT_ONCE = 2_000
"""Their vectors then fit in the processor's cache."""


class Reader(Protocol):
    """An `Encoder`, without the workspace that it comes from."""

    def encode(self, texts: Sequence[str]) -> np.ndarray: ...

    def knows(self, words: Sequence[str]) -> np.ndarray: ...


class Learnt(NamedTuple):
    """What is stored: nothing about a term, phrase or query that only one person used.

    The parts are the vocabulary's first terms, and then the phrases.
    """

    phrases: np.ndarray
    """Each as its first term times the number of terms, plus its second, rising."""
    users: np.ndarray
    """For each part, how many people typed it: a term in the log, and a phrase in the sample."""
    sample_share: np.ndarray
    vectors: np.ndarray
    """For each part, a row of length 1."""
    company: np.ndarray
    """Rows of a part, a term, and how many people typed the term in the query before or after one with the part,
    within a theme."""
    accompanied: np.ndarray
    """For each part, how many people had any such query."""
    centre: np.ndarray
    evening: np.ndarray
    """With `centre`, what turns an encoder's vector into one of these."""
    common_queries: np.ndarray
    """Hashes of their terms, rising."""
    popularity: np.ndarray
    """For each of those, and last for any other: the logarithm of its users, where the average search has 1."""
    topics: np.ndarray
    """A vector for each line of topics.txt."""


@dataclass(frozen=True)
class Space:
    terms: list[str]
    language: str
    learnt: Learnt

    @cached_property
    def vectors(self) -> np.ndarray:
        return self.learnt.vectors.astype(np.float32)

    @cached_property
    def users(self) -> np.ndarray:
        """For each part, about how many people in the whole log typed it."""
        is_term = np.arange(len(self.learnt.users)) < len(self.terms)
        return self.learnt.users / np.where(is_term, 1, self.learnt.sample_share)

    @cached_property
    def index(self) -> dict[str, int]:
        return {term: i for i, term in enumerate(self.terms)}

    @cached_property
    def pairs(self) -> np.ndarray:
        """Each phrase's two terms."""
        return np.column_stack(np.divmod(self.learnt.phrases, max(len(self.terms), 1)))

    @cached_property
    def company(self) -> sparse.csc_array:
        """`Learnt.company`, as parts x terms."""
        part, term, users = self.learnt.company.T
        return sparse.csc_array((users, (part, term)), shape=(len(self.learnt.users), len(self.terms)))

    @cached_property
    def part_topics(self) -> np.ndarray:
        """Parts x topics: how close they are."""
        return closeness_of(self.vectors, self.learnt.topics)

    def company_of(self, term: int) -> np.ndarray:
        """One column of that, without the overhead of SciPy's indexing."""
        cells, column = slice(*self.company.indptr[term : term + 2]), np.zeros(len(self.users), np.int32)
        column[self.company.indices[cells]] = self.company.data[cells]
        return column

    def terms_of(self, part: int) -> tuple[int, ...]:
        return (part,) if part < len(self.terms) else tuple(self.pairs[part - len(self.terms)].tolist())

    def of_texts(self, texts: Texts) -> np.ndarray:
        """A row of length 1 for each text, or of zeros if none of its terms is known."""
        tokens = tokenise(texts, self.language)
        return self.parts(tokens.offsets, self.ids(tokens)) @ self.vectors

    def of_encoded(self, encoded: np.ndarray) -> np.ndarray:
        """The same for texts that the encoder has read whole, which need not use the log's words."""
        return unit((encoded - self.learnt.centre) @ self.learnt.evening)

    def of_names(self, names: list[str], encoder: Reader | None) -> np.ndarray:
        """The two together."""
        known = self.of_texts(names)
        return unit(known + self.of_encoded(encoder.encode(names))) if encoder else known

    def ids(self, tokens: Tokens) -> np.ndarray:
        """Beside `tokens.ids`: each term's row, or the number of terms if it has no vector."""
        return np.array([self.index.get(term, len(self.terms)) for term in tokens.terms], np.int32)[
            tokens.ids
        ]

    def weighted(self, offsets: np.ndarray, ids: np.ndarray) -> sparse.csr_array:
        """Texts x parts: how much each part counts in the text."""
        return weighted(offsets, ids, self.learnt.phrases, len(self.terms))

    def parts(self, offsets: np.ndarray, ids: np.ndarray) -> sparse.csr_array:
        """Texts x parts, scaled so that its product with `vectors` has rows of length 1."""
        parts = self.weighted(offsets, ids)
        for start in range(0, parts.shape[0], ROWS_AT_ONCE):
            some = parts[start : start + ROWS_AT_ONCE]
            scale = np.repeat(lengths(some @ self.vectors), np.diff(some.indptr))
            parts.data[parts.indptr[start] :][: some.nnz] /= scale
        return parts

    def popularity(self, offsets: np.ndarray, ids: np.ndarray) -> np.ndarray:
        """How popular each text is as a query. Only those with its terms and no others count, in any order."""
        return self.learnt.popularity[
            ragged.positions(self.learnt.common_queries, hashes(offsets, ids, len(self.terms)))
        ]


def closeness_of(rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Summed in doubles, so that the order in which BLAS adds is lost in the rounding."""
    return (rows.astype(np.float64) @ others.T.astype(np.float64)).astype(np.float32)


def unit(rows: np.ndarray) -> np.ndarray:
    return rows / lengths(rows)[:, None]


def lengths(rows: np.ndarray) -> np.ndarray:
    return np.maximum(np.sqrt(np.einsum("ij,ij->i", rows, rows)), 1e-6)
