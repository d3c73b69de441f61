"""Whether a query that is near a label is on topic.

Closeness alone cannot tell. "kubota" and "general motors" are both near tractors, since the same people search for
them. But take tractors away from each, and nothing is left of the first, while the second is about cars.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from interest_tasks import ragged
from interest_tasks.interests import parameters
from interest_tasks.interests.label import Label
from interest_tasks.interests.meaning.space import ROWS_AT_ONCE, Space, closeness_of


@dataclass(frozen=True)
class Standard:
    """A query must meet it for one of a label's anchors: its vector, and each keyword's if it has several."""

    space: Space
    part_closeness: np.ndarray
    """Parts x labels."""
    offsets: np.ndarray
    """Where each label's anchors start. The first is the label's own vector."""
    anchors: np.ndarray
    anchor_topics: np.ndarray
    """Anchors x the space's topics: how close they are."""
    unnamed: np.ndarray
    """Each label's bar for a query with no keyword."""
    typers: np.ndarray
    """For each label, about how many people typed a keyword."""

    @classmethod
    def of(
        cls,
        space: Space,
        labels: list[Label],
        vectors: np.ndarray,
        keywords: list[sparse.csr_array],
        part_closeness: np.ndarray,
    ) -> Self:
        """`keywords` are each label's, by their parts."""
        each = [
            np.vstack([vector, *(own @ space.vectors if own.shape[0] > 1 else ())])
            for vector, own in zip(vectors, keywords, strict=True)
        ]
        anchors, offsets = np.vstack(each), ragged.offsets_of(np.array(list(map(len, each))))
        topics = closeness_of(anchors, space.learnt.topics)
        # Hotels take in Marriott, but Ford does not take in Toyota.
        bars = np.where([label.is_topic for label in labels], parameters.UNNAMED, parameters.UNNAMED_THING)
        bars -= parameters.BROAD_TRUST * topics[offsets[:-1]].max(axis=1)
        # No more people typed a keyword than typed its rarest part.
        starts = (own.indptr[:-1][np.diff(own.indptr) > 0] for own in keywords)
        typers = [
            np.minimum.reduceat(space.users[own.indices], at).sum()
            for own, at in zip(keywords, starts, strict=True)
        ]
        return cls(space, part_closeness, offsets, anchors, topics, bars, np.maximum(typers, 1))

    def met(
        self, near: sparse.csr_array, named: np.ndarray, parts: sparse.csr_array, popularity: np.ndarray
    ) -> np.ndarray:
        """For each entry of queries x labels, given whether it holds a keyword, and the queries' parts."""
        query, label = ragged.owners(near.indptr), near.indices
        unnamed = self.unnamed[label] + parameters.COMMON_DOUBT * self._from_common_words(parts, query, label)
        # What many people type has a vector that rests on many themes.
        bar = np.where(named, parameters.NAMED, unnamed) - parameters.POPULAR_TRUST * popularity[query]
        rivalry = np.where(named, parameters.NAMED_RIVALRY, parameters.RIVALRY)

        offsets, anchor = ragged.take(self.offsets, label)
        entry = ragged.owners(offsets)
        closeness = near.data[entry]
        for some in _batches(anchor > self.offsets[label[entry]]):
            vectors = parts[query[entry[some]]] @ self.space.vectors
            closeness[some] = np.einsum("ij,ij->i", vectors, self.anchors[anchor[some]])
        margin = closeness - bar[entry]
        topics = parts @ self.space.part_topics
        for some in _batches(margin >= 0):
            left = topics[query[entry[some]]]
            left -= closeness[some, None] * self.anchor_topics[anchor[some]]
            margin[some] -= rivalry[entry[some]] * left.max(axis=1, initial=0)
        return np.bincount(entry, margin >= 0, near.nnz) > 0

    def _from_common_words(self, parts: sparse.csr_array, query: np.ndarray, label: np.ndarray) -> np.ndarray:
        """How much of each closeness comes from words as common as the keywords.

        A rare word near piano is a corner of it, like "sonata". A common one is a neighbour, like "music".
        """
        offsets, at = ragged.take(parts.indptr, query)
        entry, part = ragged.owners(offsets), parts.indices[at]
        common = np.minimum(self.space.users[part] / self.typers[label[entry]], 2)
        return np.bincount(
            entry, parts.data[at] * self.part_closeness[part, label[entry]] * common, len(query)
        )


def _batches(marked: np.ndarray) -> list[np.ndarray]:
    rows = np.flatnonzero(marked)
    return [rows[start : start + ROWS_AT_ONCE] for start in range(0, len(rows), ROWS_AT_ONCE)]
