"""Average linkage over the sums of dPMI between one user's queries.

Weighted by number of terms it is reducible, so a nearest-neighbour chain makes the greedy merges in O(n²).
"""

import numpy as np
from numba import njit


@njit(cache=True, nogil=True)
def merge(sums: np.ndarray, sizes: np.ndarray, threshold: float, themes: np.ndarray) -> int:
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
def join(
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
