"""For each two of a user's queries, the sum of dPMI over all pairs of their terms."""

import numpy as np
from numba import njit
from scipy import sparse

from interest_tasks.interests.terms.similarity import Similarity

Model = tuple[Similarity, np.ndarray]
"""The dPMI matrix, and a dense copy of its part for the commonest terms."""

TILE = 64
"""Columns are summed this many at a time, in cache, and rows are padded to whole tiles for vector loops."""


def dense_part(similarity: Similarity, size: int) -> np.ndarray:
    offsets, partners, scores, own = similarity
    end = offsets[size]
    lower = sparse.csr_array((scores[:end], partners[:end], offsets[: size + 1]), shape=(size, size))
    return (lower + lower.T + sparse.diags_array(own[:size], shape=(size, size))).toarray()


@njit(cache=True, nogil=True)
def query_sums(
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
