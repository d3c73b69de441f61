"""Exact agglomerative clustering of each user's queries (section 4.1 of the first paper).

Two clusters' similarity is the mean dPMI over all pairs of their terms.
"""

import numpy as np
from numba import njit

from interest_tasks import ragged, threads
from interest_tasks.interests.terms.similarity import Similarity
from interest_tasks.interests.themes.linkage import join, merge
from interest_tasks.interests.themes.query_sums import Model, dense_part, query_sums

MAX_QUERY_TERMS = 32
"""Later terms of a query are ignored."""
TERMS_A_QUERY = 4
"""A user whose queries are longer on average has fewer of them clustered, which bounds the dense block."""
COMMON_TERMS = 2048
"""The commonest terms go with most others, so their dPMI is looked up in a dense matrix: 16 MB."""


def cluster(
    users: np.ndarray,
    offsets: np.ndarray,
    terms: np.ndarray,
    similarity: Similarity,
    threshold: float,
    max_queries: int,
) -> np.ndarray:
    """Each query's theme, numbered from 0 within its user.

    User `u` has the queries `users[u]` to `users[u + 1]`, and query `q` the terms `offsets[q]` to
    `offsets[q + 1]`. A user's first `max_queries` are clustered, and the rest join the nearest theme.
    """
    themes = np.empty(len(offsets) - 1, np.int32)
    if np.diff(offsets).max(initial=0) > MAX_QUERY_TERMS:
        kept = np.arange(len(terms)) - offsets[ragged.owners(offsets)] < MAX_QUERY_TERMS
        offsets, terms = ragged.offsets_of(kept)[offsets], terms[kept]
    width = max(len(similarity.own), int(terms.max(initial=0)) + 1)
    model = (similarity, dense_part(similarity, min(COMMON_TERMS, len(similarity.own) - 1)))
    limits = (width, float(threshold), max_queries)
    runs = (users[start : end + 1] for start, end in threads.cuts(users, 50_000))
    threads.each(lambda run: _cluster_users(run, offsets, terms, model, *limits, themes), runs)
    return themes


@njit(cache=True, nogil=True)
def distinct_queries(users: np.ndarray, queries: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each user's distinct queries, latest first, from their searches' queries in time order.

    Gives the users' offsets and those queries, then each search's place among them and whether it is the latest.
    """
    offsets, distinct = np.zeros(len(users), np.int64), np.empty(len(queries), np.int32)
    place, latest = np.empty(len(queries), np.int32), np.zeros(len(queries), np.bool_)
    seen_at, count = np.full(len(queries), -1, np.int32), 0
    for user in range(len(users) - 1):
        for search in range(users[user + 1] - 1, users[user] - 1, -1):
            query = queries[search]
            if seen_at[query] < offsets[user]:
                seen_at[query], distinct[count], latest[search] = count, query, True
                count += 1
            place[search] = seen_at[query]
        offsets[user + 1] = count
    return offsets, distinct[:count], place, latest


@njit(cache=True, nogil=True)
def _cluster_users(
    users: np.ndarray,
    offsets: np.ndarray,
    terms: np.ndarray,
    model: Model,
    width: int,
    threshold: float,
    max_queries: int,
    themes: np.ndarray,
) -> None:
    slots = np.full(width, -1, np.int32)
    for user in range(len(users) - 1):
        first, end = users[user], users[user + 1]
        last = _batch_end(offsets, first, end, max_queries)
        own = offsets[first : last + 1]
        sizes = (own[1:] - own[:-1]).astype(np.float32)
        count = merge(query_sums(own, own, terms, model, slots), sizes.copy(), threshold, themes[first:last])
        start = last
        while start < end:
            rest = offsets[start : _batch_end(offsets, start, end, max_queries) + 1]
            sums = query_sums(rest, own, terms, model, slots)
            join(sums, rest, sizes, themes[first:last], count, threshold, themes[start:])
            start += len(rest) - 1
        for query in range(last, end):
            if themes[query] < 0:
                themes[query] = count
                count += 1


@njit(cache=True, nogil=True)
def _batch_end(offsets: np.ndarray, start: int, end: int, max_queries: int) -> int:
    last = min(end, start + max_queries)
    while last > start + 1 and offsets[last] - offsets[start] > TERMS_A_QUERY * max_queries:
        last -= 1
    return last
