"""A vector for each common term and phrase. A query's vector is the sum of its parts', so it needs no encoder.

A part's vector starts as the encoder's, and moves towards the themes that people use it in. That is how the log
teaches brand names, slang and other languages.
"""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import NamedTuple, Protocol, Self

import numpy as np
from scipy import sparse

from interest_tasks import ragged
from interest_tasks.interests import parameters
from interest_tasks.interests.histories import Histories
from interest_tasks.text.tokens import Texts, Tokens, tokenise

ROWS_AT_ONCE = 50_000
"""With 384 dimensions, their vectors take 77 MB."""
RANDOM_DIMENSIONS = 384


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
    plain: np.ndarray
    """The same as the encoder alone reads it, if it knows the part."""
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
    common_query_users: np.ndarray


@dataclass(frozen=True)
class Space:
    terms: list[str]
    language: str
    learnt: Learnt

    @classmethod
    def learn(
        cls,
        sample: Histories,
        sample_share: float,
        terms: list[str],
        spellings: list[str],
        term_users: np.ndarray,
        language: str,
        encoder: Reader | None,
    ) -> Self:
        """`terms`, `spellings` and `term_users` are the vocabulary, commonest first."""
        width = min(len(terms), parameters.MAX_TERMS)
        queries = sample.select(sample.latest)
        ids = np.minimum(queries.terms, width)
        phrases, phrase_users = _shared(
            _adjacent(queries.offsets, ids, width),
            queries.user[ragged.owners(queries.offsets)],
            parameters.PHRASE_USERS,
            parameters.MAX_PHRASES,
        )
        pairs = np.column_stack(np.divmod(phrases, max(width, 1)))
        read, known = _starting_vectors(spellings[:width], pairs, encoder)
        parts = _parts(queries.offsets, ids, phrases, width)
        vectors = unit(read + parameters.CONTEXT_WEIGHT * _contexts(queries, parts, read, pairs))
        centre, evening = _evening(vectors, parts.sum(axis=0))
        common = _shared(_hashes(queries.offsets, ids, width), queries.user, 2, parameters.MAX_COMMON_QUERIES)
        learnt = Learnt(
            phrases,
            np.concatenate([term_users[:width], phrase_users]),
            np.array(sample_share),
            unit((vectors - centre) @ evening).astype(np.float16),
            unit((np.where(known[:, None], read, vectors) - centre) @ evening).astype(np.float16),
            *_company(queries, parts, width),
            centre,
            evening,
            *common,
        )
        return cls(terms[:width], language, learnt)

    @cached_property
    def vectors(self) -> np.ndarray:
        return self.learnt.vectors.astype(np.float32)

    @cached_property
    def plain(self) -> "Space":
        """What words say, whatever the log uses them with: "fireplace" is not near "carpet" here."""
        return Space(self.terms, self.language, self.learnt._replace(vectors=self.learnt.plain))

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

    def ids(self, tokens: Tokens) -> np.ndarray:
        """Beside `tokens.ids`: each term's row, or the number of terms if it has no vector."""
        return np.array([self.index.get(term, len(self.terms)) for term in tokens.terms], np.int32)[
            tokens.ids
        ]

    def weighted(self, offsets: np.ndarray, ids: np.ndarray) -> sparse.csr_array:
        """Texts x parts: how much each part counts in the text."""
        return _parts(offsets, ids, self.learnt.phrases, len(self.terms))

    def parts(self, offsets: np.ndarray, ids: np.ndarray) -> sparse.csr_array:
        """Texts x parts, scaled so that its product with `vectors` has rows of length 1."""
        parts = self.weighted(offsets, ids)
        for start in range(0, parts.shape[0], ROWS_AT_ONCE):
            some = parts[start : start + ROWS_AT_ONCE]
            scale = np.repeat(_lengths(some @ self.vectors), np.diff(some.indptr))
            parts.data[parts.indptr[start] :][: some.nnz] /= scale
        return parts

    def popularity(self, offsets: np.ndarray, ids: np.ndarray) -> np.ndarray:
        """How many of the sample's users typed each text's terms and no others, and at least 1."""
        found = _positions(self.learnt.common_queries, _hashes(offsets, ids, len(self.terms)))
        return np.append(self.learnt.common_query_users, 1)[found]


def unit(rows: np.ndarray) -> np.ndarray:
    return rows / _lengths(rows)[:, None]


def _lengths(rows: np.ndarray) -> np.ndarray:
    return np.maximum(np.sqrt(np.einsum("ij,ij->i", rows, rows)), 1e-6)


def _parts(offsets: np.ndarray, ids: np.ndarray, phrases: np.ndarray, width: int) -> sparse.csr_array:
    """Texts x parts. A term hands its weight to the phrases that it is in, and otherwise stands alone."""
    phrase = _positions(phrases, _adjacent(offsets, ids, width))
    starts = np.flatnonzero(phrase >= 0)
    phrases_in = np.bincount(np.concatenate([starts, starts + 1]), minlength=len(ids))
    alone = np.flatnonzero((phrases_in == 0) & (ids < width))
    columns = np.concatenate([ids[alone], width + phrase[starts]])
    # A phrase on its own is as long as the sum of two unrelated terms.
    shares = (1 / phrases_in[starts] + 1 / phrases_in[starts + 1]) / np.sqrt(2)
    rows = ragged.owners(offsets)[np.concatenate([alone, starts])]
    values = np.concatenate([np.ones(len(alone)), shares], dtype=np.float32)
    return sparse.csr_array((values, (rows, columns)), shape=(len(offsets) - 1, width + len(phrases)))


def _starting_vectors(
    words: list[str], pairs: np.ndarray, encoder: Reader | None
) -> tuple[np.ndarray, np.ndarray]:
    """The encoder's, for the parts that it knows, and which those are.

    It would take all other words to be alike, for being foreign. So each of those starts unlike every other, and
    the same in every build, and a phrase as its words' sum.
    """
    known = encoder.knows(words) if encoder else np.zeros(len(words), bool)
    known_pairs = known[pairs].all(axis=1)
    texts = [*compress(words, known), *(f"{words[a]} {words[b]}" for a, b in pairs[known_pairs])]
    encoded = encoder.encode(texts) if encoder else np.zeros((0, RANDOM_DIMENSIONS))
    vectors = np.zeros((len(words) + len(pairs), encoded.shape[1]), np.float32)
    vectors[np.concatenate([known, known_pairs])] = encoded
    for at in np.flatnonzero(~known):
        drawn = np.random.default_rng(zlib.crc32(words[at].encode())).normal(size=vectors.shape[1])
        vectors[at] = drawn / np.linalg.norm(drawn)
    vectors[len(words) :][~known_pairs] = unit(vectors[pairs[~known_pairs]].sum(axis=1))
    return vectors, np.concatenate([known, known_pairs])


def _contexts(
    queries: Histories, parts: sparse.csr_array, vectors: np.ndarray, pairs: np.ndarray
) -> np.ndarray:
    """For each part, the mean direction of the themes that hold it. Each user counts once.

    A term that seldom stands alone takes after its phrases, or "golf" would be unlike "golf clubs" and "golf tees".
    """
    several = np.flatnonzero(np.bincount(queries.theme) > 1)
    themes = queries.by_theme(parts)[several]
    usual = parts.sum(axis=0) @ vectors / max(parts.sum(), 1)

    held = themes.tocoo()
    user_and_part = queries.theme_user[several][held.row].astype(np.int64) << 32 | held.col
    _, same, repeats = np.unique(user_and_part, return_inverse=True, return_counts=True)
    votes = sparse.csr_array(((1 / repeats[same]).astype(np.float32), (held.row, held.col)), shape=held.shape)

    total = np.zeros_like(vectors)
    for start in range(0, len(several), ROWS_AT_ONCE):
        some = themes[start : start + ROWS_AT_ONCE]
        directions = unit(some @ vectors - some.sum(axis=1)[:, None] * usual)
        total += votes[start : start + ROWS_AT_ONCE].T @ directions

    voters, doubt = votes.sum(axis=0)[:, None], np.float32(parameters.CONTEXT_DOUBT)
    phrase = np.repeat(np.arange(len(total) - len(pairs), len(total)), 2)
    inside = ragged.incidence(pairs.ravel(), phrase, (len(total),) * 2)
    pooled = inside @ total
    agreed = _lengths(pooled) >= parameters.PHRASES_AGREE * (inside @ _lengths(total))
    total[agreed] += doubt * (pooled / (inside @ voters + doubt))[agreed]
    return total / (voters + doubt)


def _company(queries: Histories, parts: sparse.csr_array, width: int) -> tuple[np.ndarray, np.ndarray]:
    """`Learnt.company` and `accompanied`. A query with the same part is a rewording, and is no company."""
    order = np.argsort(queries.theme, kind="stable")
    first = np.flatnonzero(np.diff(queries.theme[order]) == 0)
    query, neighbour = order[np.concatenate([first, first + 1])], order[np.concatenate([first + 1, first])]
    holds = sparse.hstack([queries.search_terms[:, :width], parts[:, width:].sign()], "csr")
    pair, part = (holds[query] > parts.sign()[neighbour]).nonzero()
    user = queries.user[query[pair]]
    offsets, positions = ragged.take(queries.offsets, neighbour[pair])
    entry, term = ragged.owners(offsets), queries.terms[positions]
    codes = np.where(term < width, part[entry].astype(np.int64) * width + term, -1)
    codes, users = _shared(codes, user[entry], 2, len(codes))
    accompanied = ragged.incidence(part, user, (parts.shape[1], queries.users))
    company = np.column_stack([*np.divmod(codes, max(width, 1)), users])
    return company.astype(np.int32), np.diff(accompanied.indptr)


def _evening(vectors: np.ndarray, use: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean to take away, and a matrix that shrinks what many parts share, such as being a name."""
    share = use / max(use.sum(), 1)
    centre = share @ vectors
    spread = (vectors - centre) * np.sqrt(share)[:, None]
    variances, directions = np.linalg.eigh((spread.T @ spread).astype(np.float64))
    shrink = (1 + variances / max(variances.mean(), 1e-9) / parameters.EVENING) ** -0.5
    return centre, (directions * shrink @ directions.T).astype(np.float32)


def _adjacent(offsets: np.ndarray, ids: np.ndarray, width: int) -> np.ndarray:
    """Beside `ids`: the code of each term with the next of its text, or -1 unless both are known."""
    following = np.roll(ids, -1)
    following[offsets[1:][np.diff(offsets) > 0] - 1] = width
    return np.where(np.maximum(ids, following) < width, ids.astype(np.int64) * width + following, -1)


def _hashes(offsets: np.ndarray, ids: np.ndarray, width: int) -> np.ndarray:
    """A number for each text's terms in any order, or -1 if it has none or an unknown one."""
    numbers = np.random.default_rng(0).integers(2**48, size=parameters.MAX_TERMS + 1)
    sums, unknown = (np.diff(ragged.offsets_of(values)[offsets]) for values in (numbers[ids], ids == width))
    return np.where((unknown == 0) & (sums > 0), sums, -1)


def _shared(codes: np.ndarray, user: np.ndarray, min_users: int, most: int) -> tuple[np.ndarray, np.ndarray]:
    """The codes that the most users share, rising, and their numbers of users. -1 is no code."""
    distinct, code = np.unique(codes[codes >= 0], return_inverse=True)
    shape = (len(distinct), int(user.max(initial=0)) + 1)
    users = np.diff(ragged.incidence(code, user[codes >= 0], shape).indptr)
    kept = np.sort(np.argsort(-users, kind="stable")[: min(most, np.count_nonzero(users >= min_users))])
    return distinct[kept], users[kept]


def _positions(rising: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Where each wanted value is, or -1."""
    at = np.searchsorted(rising, wanted)
    return np.where(np.append(rising, -2)[at] == wanted, at, -1)
