"""Exact agglomerative clustering of each user's queries (section 4.1 of the first paper).

Two clusters' similarity is the mean dPMI over all pairs of their terms. That is average linkage weighted by
number of terms, which is reducible, so a nearest-neighbour chain makes the greedy merges in O(n²).
"""

import numpy as np
from numba import njit

from interest_tasks import threads
from interest_tasks.interests.dpmi import Similarity

MAX_QUERY_TERMS = 32
"""Later terms of a query are ignored, which bounds a user's block at 64 x max_queries² floats."""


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
    width = max(len(similarity.own), int(terms.max(initial=0)) + 1)
    limits = (width, np.float32(threshold), max_queries)
    runs = (users[start : end + 1] for start, end in threads.cuts(users, 50_000))
    threads.each(lambda run: _cluster_users(run, offsets, terms, similarity, *limits, themes), runs)
    return themes


@njit(cache=True, nogil=True)
def _cluster_users(
    users: np.ndarray,
    offsets: np.ndarray,
    terms: np.ndarray,
    similarity: Similarity,
    width: int,
    threshold: float,
    max_queries: int,
    themes: np.ndarray,
) -> None:
    slots = np.full(width, -1, np.int32)
    for user in range(len(users) - 1):
        first, end = users[user], users[user + 1]
        last = min(end, first + max_queries)
        own = offsets[first : last + 1]
        sizes = np.empty(last - first, np.float32)
        for query in range(last - first):
            sizes[query] = min(own[query + 1] - own[query], MAX_QUERY_TERMS)
        count = _merge(_sums(own, own, terms, similarity, slots), sizes.copy(), threshold, themes[first:last])
        for start in range(last, end, max_queries):
            rest = offsets[start : min(end, start + max_queries) + 1]
            sums = _sums(rest, own, terms, similarity, slots)
            _join(sums, rest, sizes, themes[first:last], count, threshold, themes[start:])
        for query in range(last, end):
            if themes[query] < 0:
                themes[query] = count
                count += 1


@njit(cache=True, nogil=True)
def _sums(
    rows: np.ndarray, columns: np.ndarray, terms: np.ndarray, similarity: Similarity, slots: np.ndarray
) -> np.ndarray:
    """The sum of dPMI over the term pairs of each row query and each column query.

    `slots` is scratch space, all -1 before and after.
    """
    used = np.empty(rows[-1] - rows[0] + columns[-1] - columns[0], np.int32)
    count = 0
    for queries in (rows, columns):
        for query in range(len(queries) - 1):
            for at in range(queries[query], min(queries[query + 1], queries[query] + MAX_QUERY_TERMS)):
                if slots[terms[at]] < 0:
                    slots[terms[at]] = count
                    used[count] = terms[at]
                    count += 1

    # For each term, a linked list of the column queries that hold it.
    head = np.full(count, -1, np.int32)
    following = np.empty(columns[-1] - columns[0], np.int32)
    holder = np.empty(columns[-1] - columns[0], np.int32)
    for query in range(len(columns) - 1):
        for at in range(columns[query], min(columns[query + 1], columns[query] + MAX_QUERY_TERMS)):
            link, slot = at - columns[0], slots[terms[at]]
            following[link], holder[link] = head[slot], query
            head[slot] = link

    offsets, partners, scores, own = similarity
    block = np.zeros((count, len(columns) - 1), np.float32)
    for slot in range(count):
        term = used[slot]
        _spread(block[slot], own[min(term, len(own) - 1)], head[slot], following, holder)
        if term < len(own) - 1:
            for at in range(np.uint64(offsets[term]), np.uint64(offsets[term + 1])):
                other = slots[np.uint32(partners[at])]
                if other >= 0:
                    _spread(block[slot], scores[at], head[other], following, holder)
                    _spread(block[other], scores[at], head[slot], following, holder)

    sums = np.zeros((len(rows) - 1, len(columns) - 1), np.float32)
    for query in range(len(rows) - 1):
        total = sums[query]
        for at in range(rows[query], min(rows[query + 1], rows[query] + MAX_QUERY_TERMS)):
            row = block[slots[terms[at]]]
            for column in range(len(total)):
                total[column] += row[column]
    for slot in range(count):
        slots[used[slot]] = -1
    return sums


@njit(cache=True, nogil=True)
def _spread(row: np.ndarray, score: float, link: int, following: np.ndarray, holder: np.ndarray) -> None:
    while link >= 0:
        row[np.uint32(holder[np.uint32(link)])] += score
        link = following[np.uint32(link)]


@njit(cache=True, nogil=True)
def _merge(means: np.ndarray, sizes: np.ndarray, threshold: float, themes: np.ndarray) -> int:
    """Turn sums into means, merge down to the threshold, write each query's theme, and count the themes."""
    n = len(sizes)
    gone = np.float32(-1e30)
    for a in range(n):
        means[a, a] = gone
        for b in range(a):
            # Rounding must not make the matrix lopsided, or the chain could go round for ever.
            means[a, b] = means[b, a] = means[a, b] / max(sizes[a] * sizes[b], np.float32(1))
    parent = np.arange(n)
    alive = np.arange(n)
    living = n
    chain = np.empty(n, np.int64)
    length = 0
    while living:
        if not length:
            chain[0], length = alive[0], 1
        a = chain[length - 1]
        row = means[a]
        before = chain[length - 2] if length > 1 else a
        b, best = before, row[before]
        for at in range(living):
            other = alive[at]
            if row[np.uint64(other)] > best:
                b, best = other, row[other]
        if best < threshold:
            # No later merge can bring a cluster closer to this one, so it is finished.
            dead, length = a, length - 1
        elif b != before:
            chain[length] = b
            length += 1
            continue
        else:
            kept, dead, length = min(a, b), max(a, b), length - 2
            share = sizes[dead] / (sizes[kept] + sizes[dead])
            for at in range(living):
                other = np.uint64(alive[at])
                old = means[kept, other]
                means[kept, other] = means[other, kept] = old + share * (means[dead, other] - old)
            means[kept, kept] = gone
            sizes[kept] += sizes[dead]
            parent[dead] = kept
        living -= 1
        at = 0
        while alive[at] != dead:
            at += 1
        alive[at] = alive[living]
    count = 0
    for query in range(n):
        if parent[query] == query:
            themes[query] = count
            count += 1
        else:
            themes[query] = themes[parent[query]]
    return count


@njit(cache=True, nogil=True)
def _join(
    sums: np.ndarray,
    rows: np.ndarray,
    sizes: np.ndarray,
    themes: np.ndarray,
    count: int,
    threshold: float,
    joined: np.ndarray,
) -> None:
    """Give each row query its nearest theme, or -1 where none reaches the threshold."""
    theme_sizes = np.zeros(count, np.float32)
    for query in range(len(themes)):
        theme_sizes[themes[query]] += sizes[query]
    for row in range(len(rows) - 1):
        totals = np.zeros(count, np.float32)
        for query in range(len(themes)):
            totals[themes[query]] += sums[row, query]
        size = min(rows[row + 1] - rows[row], MAX_QUERY_TERMS)
        joined[row], best = -1, threshold
        for theme in range(count - 1, -1, -1):
            mean = totals[theme] / max(theme_sizes[theme] * size, 1)
            if mean >= best:
                joined[row], best = theme, mean
