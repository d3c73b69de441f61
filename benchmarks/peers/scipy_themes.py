"""Themes with SciPy: sparse products for each user's similarities, then `linkage`, in a process a core.

SciPy's average linkage counts queries where the paper counts terms, so its themes are close to ours and not
the same. Queries past a user's cap are left out, where ours join their nearest theme.
"""

import multiprocessing
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from threadpoolctl import threadpool_limits

from interest_tasks.threads import CORES

_shared: dict = {}


@contextmanager
def workers(dpmi: sparse.csr_array, threshold: float) -> Iterator[ProcessPoolExecutor]:
    """Started processes that each hold the lower triangle of the dPMI matrix, commonest term first.

    Slicing the triangle is several times quicker than slicing the whole matrix, whose first rows are full.
    """
    context = multiprocessing.get_context("spawn")
    ready = context.Barrier(CORES + 1)
    with ProcessPoolExecutor(CORES, context, _start, (dpmi, threshold, ready)) as pool:
        for _ in range(CORES):
            pool.submit(int)
        ready.wait(600)
        yield pool


def cluster(pool: ProcessPoolExecutor, users: list[sparse.csr_array]) -> list[np.ndarray]:
    """Each user's theme numbers, from a matrix of their queries' term counts."""
    return list(pool.map(_cluster_user, users, chunksize=16))


def _start(dpmi: sparse.csr_array, threshold: float, ready: "multiprocessing.synchronize.Barrier") -> None:
    threadpool_limits(1)
    _shared.update(dpmi=dpmi, threshold=threshold)
    ready.wait(600)


def _cluster_user(queries: sparse.csr_array) -> np.ndarray:
    count = queries.shape[0]
    if count < 2:
        return np.zeros(count, int)
    terms, local = np.unique(queries.indices, return_inverse=True)
    sizes = np.maximum(queries.sum(axis=1), 1)
    weights = (queries.data / np.repeat(sizes, np.diff(queries.indptr))).astype(np.float32)
    shares = sparse.csr_array((weights, local, queries.indptr), shape=(count, len(terms)))
    lower = _shared["dpmi"][terms][:, terms].toarray()
    block = lower + lower.T - np.diag(lower.diagonal())
    similarity = shares @ (shares @ block).T
    ceiling = max(similarity.max(), _shared["threshold"])
    tree = linkage(squareform(ceiling - similarity, checks=False), "average")
    return fcluster(tree, ceiling - _shared["threshold"], "distance")
