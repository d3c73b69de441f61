"""Lists of lists as two arrays: list `i` is `values[offsets[i] : offsets[i + 1]]`."""

import numpy as np
from scipy import sparse


def offsets_of(lengths: np.ndarray) -> np.ndarray:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def runs(keys: np.ndarray) -> np.ndarray:
    """The offsets that cut `keys` into runs of equal values."""
    if not len(keys):
        return np.zeros(1, np.int64)
    return np.flatnonzero(np.concatenate(([True], keys[1:] != keys[:-1], [True])))


def owners(offsets: np.ndarray) -> np.ndarray:
    """For each value, the list that it is in."""
    return np.repeat(np.arange(len(offsets) - 1, dtype=np.int32), np.diff(offsets))


def take(offsets: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The offsets of the chosen lists, and where their values are."""
    starts = offsets[rows]
    lengths = offsets[rows + 1] - starts
    taken = offsets_of(lengths)
    positions = np.repeat(starts - taken[:-1], lengths)
    positions += np.arange(taken[-1])
    return taken, positions


def entries(offsets: np.ndarray, values: np.ndarray, width: int) -> sparse.csr_array:
    """A 1 for each value of each list, unsorted and with repeats apart, which is enough for a product."""
    stored = (np.ones(len(values), np.float32), values.astype(np.int32, copy=False), offsets.astype(np.int32))
    return sparse.csr_array(stored, shape=(len(offsets) - 1, width))


def counts(offsets: np.ndarray, values: np.ndarray, width: int) -> sparse.csr_array:
    """How often each list holds each value. Values of `width` and above are left out."""
    keep = values < width
    if not keep.all():
        offsets = offsets_of(keep)[offsets]
    matrix = entries(offsets, values[keep], width)
    matrix.sum_duplicates()
    return matrix


def incidence(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> sparse.csr_array:
    """How often each row goes with each column. Counts are exact up to 16 million."""
    return sparse.coo_array((np.ones(len(rows), np.float32), (rows, columns)), shape=shape).tocsr()


def grouping(groups: np.ndarray, size: int) -> sparse.csr_array:
    """The matrix that sums rows by group."""
    columns = np.arange(len(groups) + 1, dtype=np.int32)
    return entries(columns, groups, size).T.tocsr()


def largest(matrix: sparse.csr_array, most: int) -> sparse.csr_array:
    """Only each row's `most` largest entries. Ties go to the lower column."""
    matrix = matrix.sorted_indices()
    row = owners(matrix.indptr)
    crowded = np.flatnonzero(np.diff(matrix.indptr)[row] > most)
    order = crowded[np.lexsort((-matrix.data[crowded], row[crowded]))]
    matrix.data[order[crowded - matrix.indptr[row[crowded]] >= most]] = 0
    matrix.eliminate_zeros()
    return matrix


def positions(rising: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Where each wanted value is, or -1."""
    at = np.searchsorted(rising, wanted)
    return np.where(np.append(rising, -2)[at] == wanted, at, -1)
