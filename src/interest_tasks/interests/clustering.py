"""Exact agglomerative clustering of each user's queries (section 4.1 of the first paper).

Two clusters' similarity is the mean dPMI over all pairs of their terms. That is average linkage weighted by
number of terms, which is reducible, so a nearest-neighbour chain makes the greedy merges in O(n²).
"""

import numpy as np
from numba import njit

from interest_tasks import threads
from interest_tasks.interests.dpmi import Similarity

MAX_QUERY_TERMS = 32
"""Later terms of a query are ignored."""
TERMS_A_QUERY = 4
"""A user whose queries are longer on average has fewer of them clustered, which bounds the dense block."""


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
    limits = (width, float(threshold), max_queries)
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
        last = _batch_end(offsets, first, end, max_queries)
        own = offsets[first : last + 1]
        sizes = np.empty(last - first, np.float32)
        for query in range(last - first):
            sizes[query] = min(own[query + 1] - own[query], MAX_QUERY_TERMS)
        count = _merge(_sums(own, own, terms, similarity, slots), sizes.copy(), threshold, themes[first:last])
        start = last
        while start < end:
            rest = offsets[start : _batch_end(offsets, start, end, max_queries) + 1]
            sums = _sums(rest, own, terms, similarity, slots)
            _join(sums, rest, sizes, themes[first:last], count, threshold, themes[start:])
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

    offsets, partners, scores, own = similarity
    # The last row and column take the partners that this user lacks, which spares an unpredictable branch.
    block = np.zeros((count + 1, count + 1), np.float32)
    for slot in range(count):
        term = used[slot]
        block[slot, slot] = own[min(term, len(own) - 1)]
        if term < len(own) - 1:
            for at in range(np.uint64(offsets[term]), np.uint64(offsets[term + 1])):
                other = min(np.uint32(slots[np.uint32(partners[at])]), np.uint32(count))
                block[slot, other] = block[other, slot] = scores[at]
    sums = _add_rows(rows, terms, slots, _transposed(_add_rows(columns, terms, slots, block)))
    for slot in range(count):
        slots[used[slot]] = -1
    return sums


@njit(cache=True, nogil=True)
def _add_rows(queries: np.ndarray, terms: np.ndarray, slots: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """For each query, the sum of its terms' rows."""
    sums = np.zeros((len(queries) - 1, matrix.shape[1]), np.float32)
    for query in range(len(queries) - 1):
        total = sums[query]
        for at in range(queries[query], min(queries[query + 1], queries[query] + MAX_QUERY_TERMS)):
            row = matrix[slots[terms[at]]]
            for column in range(len(total)):
                total[column] += row[column]
    return sums


@njit(cache=True, nogil=True)
def _transposed(matrix: np.ndarray) -> np.ndarray:
    height, width = matrix.shape
    turned = np.empty((width, height), np.float32)
    for start in range(0, height, 32):
        for column in range(width):
            for row in range(np.uint64(start), np.uint64(min(start + 32, height))):
                turned[column, row] = matrix[row, column]
    return turned


@njit(cache=True, nogil=True)
def _merge(sums: np.ndarray, sizes: np.ndarray, threshold: float, themes: np.ndarray) -> int:
    """Merge down to the threshold, write each query's theme, and count the themes.

    A merge adds two rows at once. Their two columns are added in another row only when that row is next
    read, so memory is never walked down a column.
    """
    n = len(sizes)
    inverse = np.empty(n, np.float32)  # 0 takes a cluster out of the running.
    parent, replayed = np.empty(n, np.uint32), np.zeros(n, np.int64)
    for query in range(n):
        inverse[query], parent[query] = 1 / sizes[query] if sizes[query] else 0, query
    means = np.empty(n, np.float32)
    ordered = means.view(np.int32)  # Positive floats sort as their bits do, and integers vectorise.
    merges = np.empty((n, 2), np.uint32)
    chain, links = np.empty(n, np.int64), np.zeros(n, np.float32)
    on_chain = np.zeros(n, np.bool_)
    done = length = start = 0
    while True:
        if not length:
            while start < n and not inverse[start]:
                start += 1
            if start == n:
                break
            chain[0], on_chain[start], length = start, True, 1
        a = chain[length - 1]
        row = sums[a]
        for at in range(replayed[a], done):
            row[merges[at, 0]] += row[merges[at, 1]]
        replayed[a] = done
        for other in range(n):
            means[other] = row[other] * inverse[other]
        means[a] = 0
        top = np.int32(0)
        for other in range(n):
            top = max(top, ordered[other])
        b = 0
        while ordered[b] != top:
            b += 1
        best = means[b] * inverse[a]
        # Rounding can make the two halves of the matrix disagree. The chain must still never meet itself.
        if best >= threshold and best > links[length - 1] and not on_chain[b]:
            chain[length], links[length], on_chain[b] = b, best, True
            length += 1
        elif length == 1:
            # No later merge can bring a cluster closer to this one, so it is finished.
            inverse[a], length = 0, 0
        else:
            b, length = chain[length - 2], length - 2
            partner = sums[b]
            for at in range(replayed[b], done):
                partner[merges[at, 0]] += partner[merges[at, 1]]
            kept, dead = min(a, b), max(a, b)
            row, partner = sums[kept], sums[dead]
            for other in range(n):
                row[other] += partner[other]
            merges[done, 0], merges[done, 1], replayed[kept], parent[dead] = kept, dead, done, kept
            done += 1
            sizes[kept] += sizes[dead]
            inverse[kept], inverse[dead] = 1 / sizes[kept], 0
            on_chain[a] = on_chain[b] = False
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
