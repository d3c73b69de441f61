"""Whether a query that is near a label is on topic, by two witnesses.

The log knows that "kubota" goes with tractors, but also takes "fireplace" for carpets and "nfl" for basketball,
since the same people search for both. The encoder's plain reading makes other mistakes. Their mean decides.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from interest_tasks.interests import parameters
from interest_tasks.interests.meaning.space import Space, unit


@dataclass(frozen=True)
class Standard:
    """One label's. Its vectors are doubles, so that the order in which BLAS adds is lost in the rounding."""

    space: Space
    keywords: np.ndarray
    """Their plain vectors, and the label's own."""
    rivals: np.ndarray
    alike: float
    """The keywords' mean closeness to each other. Unlike ones, such as hunting and camping, are examples of a broad
    topic, which takes in more queries and yields less to rivals."""

    @classmethod
    def of(cls, space: Space, keywords: sparse.csr_array, topic: np.ndarray, rivals: np.ndarray) -> Self:
        """`keywords` are the label's, by their parts."""
        alike = max(float(np.square((keywords @ space.vectors).mean(axis=0)).sum()), parameters.BROADEST)
        plain = np.vstack([unit(keywords @ space.plain.vectors), topic], dtype=np.float64)
        return cls(space, plain, space.vectors[rivals].astype(np.float64), alike)

    def met(
        self, parts: sparse.csr_array, closeness: np.ndarray, named: np.ndarray, popularity: np.ndarray
    ) -> np.ndarray:
        """For each query, given its parts, how close the log finds it, and whether it holds a keyword."""
        plain = _nearest(unit(parts @ self.space.plain.vectors), self.keywords)
        agreed = np.maximum((closeness + plain) / 2, closeness - parameters.MAX_DISSENT)
        # What many people type has a vector that rests on many themes.
        agreed += parameters.POPULAR_TRUST * np.log2(np.minimum(popularity, parameters.MAX_POPULARITY))
        bar = np.where(named, parameters.NAMED, parameters.UNNAMED * self.alike)
        # A rival only raises the bar, and most queries are under it already.
        if len(self.rivals) and len(rows := np.flatnonzero(~named & (agreed >= bar))):
            nearest = _nearest(parts[rows] @ self.space.vectors, self.rivals)
            bar[rows] += (nearest - parameters.RIVAL_CLOSE / self.alike).clip(0)
        return agreed >= bar


def _nearest(queries: np.ndarray, others: np.ndarray) -> np.ndarray:
    return (queries @ others.T).max(axis=1, initial=0).astype(np.float32)
