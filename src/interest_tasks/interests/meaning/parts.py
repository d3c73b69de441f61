"""Cutting texts into parts: the common terms, and the common pairs of adjacent ones.

Texts are `offsets` into `ids`. An id of `width` is a term that has no vector.
"""

import numpy as np
from scipy import sparse

from interest_tasks import ragged
from interest_tasks.interests import parameters


def weighted(offsets: np.ndarray, ids: np.ndarray, phrases: np.ndarray, width: int) -> sparse.csr_array:
    """Texts x parts. A term hands its weight to the phrases that it is in, and otherwise stands alone."""
    phrase = ragged.positions(phrases, adjacent(offsets, ids, width))
    starts = np.flatnonzero(phrase >= 0)
    phrases_in = np.bincount(np.concatenate([starts, starts + 1]), minlength=len(ids))
    alone = np.flatnonzero((phrases_in == 0) & (ids < width))
    columns = np.concatenate([ids[alone], width + phrase[starts]])
    # A phrase on its own is as long as the sum of two unrelated terms.
    shares = (1 / phrases_in[starts] + 1 / phrases_in[starts + 1]) / np.sqrt(2)
    rows = ragged.owners(offsets)[np.concatenate([alone, starts])]
    values = np.concatenate([np.ones(len(alone)), shares], dtype=np.float32)
    return sparse.csr_array((values, (rows, columns)), shape=(len(offsets) - 1, width + len(phrases)))


def adjacent(offsets: np.ndarray, ids: np.ndarray, width: int) -> np.ndarray:
    """Beside `ids`: the code of each term with the next of its text, or -1 unless both are known."""
    following = np.roll(ids, -1)
    following[offsets[1:][np.diff(offsets) > 0] - 1] = width
    return np.where(np.maximum(ids, following) < width, ids.astype(np.int64) * width + following, -1)


def hashes(offsets: np.ndarray, ids: np.ndarray, width: int) -> np.ndarray:
    """A number for each text's terms in any order, or -1 if it has none or an unknown one."""
    numbers = np.random.default_rng(0).integers(2**48, size=parameters.MAX_TERMS + 1)
    sums, unknown = (np.diff(ragged.offsets_of(values)[offsets]) for values in (numbers[ids], ids == width))
    return np.where((unknown == 0) & (sums > 0), sums, -1)
