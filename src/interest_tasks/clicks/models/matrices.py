"""A table of features as the matrices that learners take."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from interest_tasks import ragged
from interest_tasks.clicks.feature_list import FEATURES, VOCABULARY


def targets(searches: pa.Table) -> np.ndarray:
    """Whether each search drew a click."""
    return searches["clicked"].to_numpy()


def session_starts(searches: pa.Table) -> np.ndarray:
    return searches["step"].to_numpy() == 1


def bags(lists: pa.Array | pa.ChunkedArray, width: int) -> sparse.csr_array:
    """Lists of ids as rows of ones."""
    offsets = ragged.offsets_of(pc.list_value_length(lists).fill_null(0).to_numpy())
    # A copy, as SciPy sorts a matrix's indices in place and Arrow's memory is read-only.
    return ragged.entries(offsets, pc.list_flatten(lists).to_numpy().astype(np.int32), width)


def _numbers(column: pa.ChunkedArray) -> np.ndarray:
    """A number or a vector for each row, with NaN for NULL."""
    values = pc.list_flatten(column) if pa.types.is_nested(column.type) else column
    return pc.cast(values, pa.float32(), safe=False).to_numpy().reshape(len(column), -1)


def dense(searches: pa.Table, features: list[str]) -> np.ndarray:
    """For boosted trees. They slow with every column, however empty, so wide features are summarised."""
    return np.concatenate([_narrow(searches, name) for name in features], axis=1)


@dataclass(frozen=True)
class Encoder:
    """For every other learner: one sparse matrix, counts on a log scale, each column from 0 to about 1."""

    features: list[str]
    columns: np.ndarray
    """Which columns the training searches used."""
    scale: np.ndarray

    @classmethod
    def fit(cls, searches: pa.Table, features: list[str]) -> tuple[Self, sparse.csr_array]:
        """The encoder, and its matrix for these searches."""
        matrix = _unscaled(searches, features)
        peak = np.zeros(matrix.shape[1], np.float32)
        np.maximum.at(peak, matrix.indices, matrix.data)
        columns = np.flatnonzero(peak)
        encoder = cls(features, columns, 1 / peak[columns])
        return encoder, encoder._scaled(matrix)

    def encode(self, searches: pa.Table) -> sparse.csr_array:
        return self._scaled(_unscaled(searches, self.features))

    def _scaled(self, matrix: sparse.csr_array) -> sparse.csr_array:
        matrix = matrix[:, self.columns]
        matrix.data = np.multiply(matrix.data, self.scale[matrix.indices], dtype=np.float64)
        return matrix


def _unscaled(searches: pa.Table, features: list[str]) -> sparse.csr_array:
    """The first column is a constant, which is the CRF's bias."""
    blocks = [
        bags(searches[name], VOCABULARY) if FEATURES[name].ids else _logarithms(_numbers(searches[name]))
        for name in features
    ]
    return sparse.hstack([sparse.csr_array(np.ones((len(searches), 1), np.float32)), *blocks], format="csr")


def _logarithms(values: np.ndarray) -> sparse.csr_array:
    """log(1 + value) for each value above zero, and zero for the rest."""
    cells = np.flatnonzero(values > 0)
    rows, columns = np.divmod(cells.astype(np.int32), np.int32(values.shape[1]))
    offsets = ragged.offsets_of(np.bincount(rows, minlength=len(values))).astype(np.int32)
    return sparse.csr_array((np.log1p(values.take(cells)), columns, offsets), shape=values.shape)


def _narrow(searches: pa.Table, name: str) -> np.ndarray:
    if FEATURES[name].ids:
        return _extremes(bags(searches[name], VOCABULARY))
    values = _numbers(searches[name])
    if values.shape[1] > 1 and FEATURES[name].level in ("previous", "context"):
        # A vector over ranks or topics becomes two columns: where its peak is, and how high.
        return np.column_stack([values.argmax(axis=1).astype(np.float32), values.max(axis=1)])
    return values


def _extremes(matrix: sparse.csr_array) -> np.ndarray:
    """Ids are ranked by frequency, so these are each row's commonest and rarest."""
    filled = np.diff(matrix.indptr) > 0
    extremes = np.full((len(filled), 2), np.nan, np.float32)
    for column, pick in enumerate((np.minimum, np.maximum)):
        extremes[filled, column] = pick.reduceat(matrix.indices, matrix.indptr[:-1][filled])
    return extremes
