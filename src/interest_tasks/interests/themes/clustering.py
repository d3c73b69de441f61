"""Exact agglomerative clustering of each user's queries (section 4.1 of the first paper).

Two clusters' similarity is the mean dPMI over all pairs of their terms. That is average linkage weighted by
number of terms, which is reducible, so a nearest-neighbour chain makes the greedy merges in O(n²).
"""

import numpy as np
from numba import njit
from scipy import sparse

from interest_tasks import ragged, threads
from interest_tasks.interests.terms.similarity import Similarity

Model = tuple[Similarity, np.ndarray]
"""The dPMI matrix, and a dense copy of its part for the commonest terms."""

MAX_QUERY_TERMS = 32
"""Later terms of a query are ignored."""
TERMS_A_QUERY = 4
"""A user whose queries are longer on average has fewer of them clustered, which bounds the dense block."""
COMMON_TERMS = 2048
"""The commonest terms go with most others, so their dPMI is looked up in a dense matrix: 16 MB."""
TILE = 64
"""Columns are summed this many at a time, in cache, and rows are padded to whole tiles for vector loops."""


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
    model = (similarity, _dense(similarity, min(COMMON_TERMS, len(similarity.own) - 1)))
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


def _dense(similarity: Similarity, size: int) -> np.ndarray:
    offsets, partners, scores, own = similarity
    end = offsets[size]
    lower = sparse.csr_array((scores[:end], partners[:end], offsets[: size + 1]), shape=(size, size))
    return (lower + lower.T + sparse.diags_array(own[:size], shape=(size, size))).toarray()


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
        count = _merge(_sums(own, own, terms, model, slots), sizes.copy(), threshold, themes[first:last])
        start = last
        while start < end:
            rest = offsets[start : _batch_end(offsets, start, end, max_queries) + 1]
            sums = _sums(rest, own, terms, model, slots)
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
    rows: np.ndarray, columns: np.ndarray, terms: np.ndarray, model: Model, slots: np.ndarray
) -> np.ndarray:
    """The sum of dPMI over the term pairs of each row query and each column query.

    `slots` is scratch space, all -1 before and after.
    """
    row_terms, column_terms = terms[rows[0] : rows[-1]], terms[columns[0] : columns[-1]]
    used = _used(np.concatenate((row_terms, column_terms)), len(model[1]), slots)
    block = _block(used, model, slots)
    row_slots, column_slots = slots[row_terms].view(np.uint32), slots[column_terms].view(np.uint32)
    slots[used] = -1
    width = block.shape[1]
    sums = np.zeros((len(rows) - 1, _padded(len(columns) - 1)), np.float32)
    tile, turned = np.empty((TILE, width), np.float32), np.zeros((width, TILE), np.float32)
    # A tile of column queries is summed against every term, turned, and summed against every row query.
    for first in range(0, len(columns) - 1, TILE):
        size = min(TILE, len(columns) - 1 - first)
        for query in range(size):
            for slot in range(width):
                tile[query, slot] = 0
            for at in range(columns[first + query] - columns[0], columns[first + query + 1] - columns[0]):
                term = column_slots[np.uint64(at)]
                for slot in range(width):
                    tile[query, slot] += block[term, slot]
        for slot in range(len(used)):
            for query in range(size):
                turned[slot, query] = tile[query, slot]
        for query in range(len(rows) - 1):
            for at in range(rows[query] - rows[0], rows[query + 1] - rows[0]):
                term = row_slots[np.uint64(at)]
                for column in range(TILE):
                    sums[query, np.uint64(first + column)] += turned[term, column]
    return sums


@njit(cache=True, nogil=True)
def _used(terms: np.ndarray, common: int, slots: np.ndarray) -> np.ndarray:
    """The distinct terms, the common ones first and in order. Each one's place is put in `slots`."""
    used = np.empty(len(terms) + 1, np.uint32)
    slots[terms] = -2
    count = 0
    for term in range(common):
        used[count] = term
        count += slots[term] == -2
    for slot in range(count):
        slots[used[slot]] = slot
    for term in terms:
        if slots[term] == -2:
            used[count], slots[term] = term, count
            count += 1
    return used[:count]


@njit(cache=True, nogil=True)
def _block(used: np.ndarray, model: Model, slots: np.ndarray) -> np.ndarray:
    """The dPMI of each two used terms."""
    (offsets, partners, scores, own), dense = model
    count, common = len(used), (used < len(dense)).sum()
    # The last row and column take the partners that this user lacks, which spares an unpredictable branch.
    block = np.zeros((count + 1, _padded(count + 1)), np.float32)
    for slot in range(common):
        term = used[slot]
        for column in range(common):
            block[slot, column] = dense[term, used[column]]
    for slot in range(np.uint64(common), np.uint64(count)):
        term = used[slot]
        block[slot, slot] = own[min(term, len(own) - 1)]
        if term < len(own) - 1:
            for at in range(np.uint64(offsets[term]), np.uint64(offsets[term + 1])):
                other = min(np.uint32(slots[np.uint32(partners[at])]), np.uint32(count))
                block[slot, other] = block[other, slot] = scores[at]
    return block


@njit(cache=True, nogil=True)
def _padded(size: int) -> int:
    return -(-size // TILE) * TILE


@njit(cache=True, nogil=True)
def _merge(sums: np.ndarray, sizes: np.ndarray, threshold: float, themes: np.ndarray) -> int:
    """Merge down to the threshold, write each query's theme, and count the themes.

    A merge adds two rows at once. Their two columns are added in another row only when that row is next
    read, so memory is never walked down a column.
    """
    n, width = sums.shape
    inverse = np.zeros(width, np.float32)  # 0 takes a cluster out of the running.
    parent, replayed = np.empty(n, np.uint32), np.zeros(n, np.uint32)
    for query in range(n):
        inverse[query], parent[query] = 1 / sizes[query] if sizes[query] else 0, query
    merges = np.empty((n, 2), np.uint32)
    chain, links = np.empty(n, np.uint32), np.zeros(n, np.float32)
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
        for at in range(replayed[a], np.uint32(done)):
            sums[a, merges[at, 0]] += sums[a, merges[at, 1]]
        replayed[a] = done
        # Positive floats sort as their bits do, and integers vectorise.
        own, inverse[a], top = inverse[a], 0, np.int32(0)
        for other in range(width):
            top = max(top, np.float32(sums[a, other] * inverse[other]).view(np.int32))
        b = np.uint32(n)
        for other in range(width):
            found = np.float32(sums[a, other] * inverse[other]).view(np.int32) == top
            b = min(b, np.uint32(other if found else n))
        inverse[a] = own
        best = np.int32(top).view(np.float32) * own
        # Rounding can make the two halves of the matrix disagree. The chain must still never meet itself.
        if best >= threshold and best > links[length - 1] and not on_chain[b]:
            chain[length], links[length], on_chain[b] = b, best, True
            length += 1
        elif length == 1:
            # No later merge can bring a cluster closer to this one, so it is finished.
            inverse[a], length = 0, 0
            done = _forget(a, merges[:done], replayed)
        else:
            b, length = chain[length - 2], length - 2
            for at in range(replayed[b], np.uint32(done)):
                sums[b, merges[at, 0]] += sums[b, merges[at, 1]]
            kept, dead = min(a, b), max(a, b)
            for other in range(width):
                sums[kept, other] += sums[dead, other]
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
def _forget(finished: int, merges: np.ndarray, replayed: np.ndarray) -> int:
    """Drop the merges that made a finished cluster, as no row needs its column now. Count those left."""
    inside = np.zeros(len(replayed), np.bool_)
    inside[finished] = True
    for at in range(len(merges) - 1, -1, -1):
        inside[merges[at, 1]] = inside[merges[at, 0]]
    left = np.zeros(len(merges) + 1, np.int64)
    for at in range(len(merges)):
        kept, dead = merges[at, 0], merges[at, 1]
        merges[left[at], 0], merges[left[at], 1] = kept, dead
        left[at + 1] = left[at] + (not inside[kept])
    if left[-1] < len(merges):
        for row in range(len(replayed)):
            replayed[row] = left[replayed[row]]
    return left[-1]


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
        size = rows[row + 1] - rows[row]
        joined[row], best = -1, threshold
        for theme in range(count - 1, -1, -1):
            mean = totals[theme] / max(theme_sizes[theme] * size, 1)
            if mean >= best:
                joined[row], best = theme, mean
