"""Intent clusters: groups of training sessions that use the same terms, themselves grouped into types."""

import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from sklearn.cluster import KMeans, MiniBatchKMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits

from interest_tasks import ragged
from interest_tasks.clicks.feature_list import TOPICS
from interest_tasks.clicks.topics.smoothing import shares

CLUSTERS = 400
NEAREST = 100
DIMENSIONS = 64
SESSIONS = 50_000
BATCH = 20_000


@dataclass(frozen=True)
class Intents:
    centres: sparse.csr_array
    """Terms by clusters: unit tf-idf vectors, multiplied by idf again so that a text needs no weighting."""
    types: np.ndarray

    @classmethod
    def fit(cls, sessions: sparse.csr_array) -> Self:
        """From each session's term counts."""
        sessions = sessions[np.diff(sessions.indptr) > 0]
        sessions = sessions[:: 1 + sessions.shape[0] // SESSIONS]
        count = min(CLUSTERS, sessions.shape[0] // 5)
        if count == 0:
            return cls(sparse.csr_array((sessions.shape[1], 1), dtype=np.float32), np.zeros(1, int))
        tfidf = TfidfTransformer(sublinear_tf=True)
        vectors = tfidf.fit_transform(sessions)
        with threadpool_limits(1), warnings.catch_warnings():
            # A small log may hold fewer distinct sessions than clusters. The spare ones stay empty.
            warnings.simplefilter("ignore", (ConvergenceWarning, RuntimeWarning))
            # On raw tf-idf, k-means puts nearly all of such short texts in one cluster.
            points = normalize(TruncatedSVD(min(DIMENSIONS, count), random_state=0).fit_transform(vectors))
            clusters = MiniBatchKMeans(count, n_init=1, random_state=0).fit(points)
            directions = normalize(clusters.cluster_centers_)
            types = KMeans(min(TOPICS, count), random_state=0).fit_predict(directions)
        centres = normalize(ragged.grouping(clusters.labels_, count) @ vectors).multiply(tfidf.idf_)
        return cls(sparse.csr_array(centres.T, dtype=np.float32), types)

    def of(self, texts: sparse.csr_array) -> np.ndarray:
        """Each text's weight on each type: its share of the similarity to the nearest clusters."""
        weights = np.zeros((texts.shape[0], TOPICS), np.float32)
        by_type = ragged.grouping(self.types, TOPICS).T.tocsr()
        for start in range(0, texts.shape[0], BATCH):
            similar = texts[start : start + BATCH] @ self.centres
            crowded = np.diff(similar.indptr) > NEAREST
            if crowded.any():
                floor = np.zeros(len(crowded), np.float32)
                floor[crowded] = np.partition(similar[crowded].toarray(), -NEAREST)[:, -NEAREST]
                similar.data[similar.data < np.repeat(floor, np.diff(similar.indptr))] = 0
            weights[start : start + BATCH] = (similar @ by_type).toarray()
        return shares(weights)
