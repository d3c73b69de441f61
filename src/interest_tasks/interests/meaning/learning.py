"""Learning a space from a sample of the log.

A part's vector starts as the encoder's, and moves towards the themes that people use it in. That is how the log
teaches brand names, slang and other languages.
"""

import zlib
from itertools import compress

import numpy as np
from scipy import sparse

from interest_tasks import ragged
from interest_tasks.interests import parameters
from interest_tasks.interests.histories import Histories
from interest_tasks.interests.meaning.parts import adjacent, hashes, weighted
from interest_tasks.interests.meaning.space import Learnt, Reader, Space, lengths, unit
from interest_tasks.text import wordlists

RANDOM_DIMENSIONS = 384
THEMES_AT_ONCE = 50_000
"""Their vectors take 77 MB."""


def learn(
    sample: Histories,
    sample_share: float,
    terms: list[str],
    spellings: list[str],
    term_users: np.ndarray,
    language: str,
    encoder: Reader | None,
) -> Space:
    """`terms`, `spellings` and `term_users` are the vocabulary, commonest first."""
    width = min(len(terms), parameters.MAX_TERMS)
    queries = sample.select(sample.latest)
    ids = np.minimum(queries.terms, width)
    phrases, phrase_users = _shared(
        adjacent(queries.offsets, ids, width),
        queries.user[ragged.owners(queries.offsets)],
        parameters.PHRASE_USERS,
        parameters.MAX_PHRASES,
    )
    pairs = np.column_stack(np.divmod(phrases, max(width, 1)))
    read = _starting_vectors(spellings[:width], pairs, encoder)
    parts = weighted(queries.offsets, ids, phrases, width)
    vectors = unit(read + parameters.CONTEXT_WEIGHT * _contexts(queries, parts, read, pairs))
    centre, evening = _evening(vectors, parts.sum(axis=0))
    learnt = Learnt(
        phrases,
        np.concatenate([term_users[:width], phrase_users]),
        np.array(sample_share),
        unit((vectors - centre) @ evening).astype(np.float16),
        *_company(queries, parts, width),
        centre,
        evening,
        *_popularity(hashes(queries.offsets, ids, width), queries.user),
        topics=np.zeros(0),
    )
    names = [line[0] for line in wordlists.lines("topics")]
    topics = Space(terms[:width], language, learnt).of_names(names, encoder)
    return Space(terms[:width], language, learnt._replace(topics=topics.astype(np.float32)))


def _starting_vectors(words: list[str], pairs: np.ndarray, encoder: Reader | None) -> np.ndarray:
    """The encoder's, for the parts that it knows.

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
    return vectors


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
    for start in range(0, len(several), THEMES_AT_ONCE):
        some = themes[start : start + THEMES_AT_ONCE]
        directions = unit(some @ vectors - some.sum(axis=1)[:, None] * usual)
        total += votes[start : start + THEMES_AT_ONCE].T @ directions

    voters, doubt = votes.sum(axis=0)[:, None], np.float32(parameters.CONTEXT_DOUBT)
    phrase = np.repeat(np.arange(len(total) - len(pairs), len(total)), 2)
    inside = ragged.incidence(pairs.ravel(), phrase, (len(total),) * 2)
    pooled = inside @ total
    agreed = lengths(pooled) >= parameters.PHRASES_AGREE * (inside @ lengths(total))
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
    offsets, at = ragged.take(queries.offsets, neighbour[pair])
    entry, term = ragged.owners(offsets), queries.terms[at]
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


def _popularity(queries: np.ndarray, user: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`Learnt.common_queries` and `popularity`. Being relative, it means the same in a log of any size."""
    common, users = _shared(queries, user, 2, parameters.MAX_COMMON_QUERIES)
    typed = np.log2(1 + np.minimum(np.append(users, 1), parameters.MAX_POPULARITY))
    usual = typed[ragged.positions(common, queries)].mean() if len(queries) else 1
    return common, (typed / usual).astype(np.float32)


def _shared(codes: np.ndarray, user: np.ndarray, min_users: int, most: int) -> tuple[np.ndarray, np.ndarray]:
    """The codes that the most users share, rising, and their numbers of users. -1 is no code."""
    distinct, code = np.unique(codes[codes >= 0], return_inverse=True)
    shape = (len(distinct), int(user.max(initial=0)) + 1)
    users = np.diff(ragged.incidence(code, user[codes >= 0], shape).indptr)
    kept = np.sort(np.argsort(-users, kind="stable")[: min(most, np.count_nonzero(users >= min_users))])
    return distinct[kept], users[kept]
