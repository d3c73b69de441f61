"""A linear-chain conditional random field with two states: no click and click.

A session's score is the sum of `x @ weights` over its clicked searches, plus `transitions[a, b]` for each
step from state a to state b. Rows are in session order, and `starts` marks each session's first.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numba import njit
from scipy import optimize, sparse


@dataclass(frozen=True)
class Chain:
    weights: np.ndarray
    transitions: np.ndarray

    @classmethod
    def fit(
        cls, x: sparse.csr_array, y: np.ndarray, starts: np.ndarray, penalty: float, tolerance: float = 1e-6
    ) -> Self:
        """Minimise `loss` by L-BFGS, in coordinates where its curvature is about the same every way."""
        whiten = _whitener(x, y, starts, penalty)

        def objective(point: np.ndarray) -> tuple[float, np.ndarray]:
            value, gradient = loss(whiten @ point, x, y, starts, penalty)
            return value, whiten.T @ gradient

        options = {"ftol": tolerance, "maxiter": 300}
        start = np.zeros(whiten.shape[0])
        best = whiten @ optimize.minimize(objective, start, jac=True, method="L-BFGS-B", options=options).x
        return cls(best[:-4], best[-4:].reshape(2, 2))

    def click_probabilities(self, x: sparse.csr_array, starts: np.ndarray) -> np.ndarray:
        """By the forward recursion alone, as later searches' features would give away this one's click."""
        return _forward(x @ self.weights, np.exp(self.transitions), starts)[0]


def loss(
    parameters: np.ndarray, x: sparse.csr_array, y: np.ndarray, starts: np.ndarray, penalty: float
) -> tuple[float, np.ndarray]:
    """The negative log-likelihood plus an L2 penalty, and its gradient. The last four are the transitions.

    The usual CRF has a weight for each state. One here stands for two of those, +w/2 and -w/2, which is
    why its penalty is halved.
    """
    weights, transitions = parameters[:-4], parameters[-4:]
    emissions, factors = x @ weights, np.exp(transitions).reshape(2, 2)
    filtered, log_partition = _forward(emissions, factors, starts)
    errors, step_errors, steps = _backward(filtered, factors, starts, y)
    value = log_partition - emissions @ y - steps @ transitions
    value += penalty * (weights @ weights / 2 + transitions @ transitions)
    return value, np.r_[errors @ x + penalty * weights, step_errors + 2 * penalty * transitions]


def _whitener(x: sparse.csr_array, y: np.ndarray, starts: np.ndarray, penalty: float) -> sparse.csr_array:
    """The inverse root of an estimate of the curvature: diagonal, but for the often-used columns.

    Those are strongly correlated (shares that sum to one, counts of the same clicks), which would cost
    L-BFGS hundreds of iterations.
    """
    variance = y.mean() * (1 - y.mean())
    uses = np.bincount(x.indices, minlength=x.shape[1])
    squares = np.bincount(x.indices, x.data**2, minlength=x.shape[1])
    diagonal = np.r_[variance * squares + penalty, np.full(4, variance * np.sum(~starts) / 2 + 2 * penalty)]
    common = np.argsort(-uses, kind="stable")[:300]
    stride = 1 + len(y) // 10_000
    sample = x[::stride][:, common].toarray()
    curvature = variance * stride * (sample.T @ sample)
    np.fill_diagonal(curvature, np.maximum(curvature.diagonal() + penalty, diagonal[common]))
    root = np.linalg.inv(np.linalg.cholesky(curvature)).T
    diagonal[common] = np.inf
    rows, columns = np.meshgrid(common, common, indexing="ij")
    block = sparse.coo_array((root.ravel(), (rows.ravel(), columns.ravel())), shape=(len(diagonal),) * 2)
    return (sparse.diags_array(diagonal**-0.5) + block).tocsr()


@njit(cache=True, nogil=True)
def _forward(emissions: np.ndarray, factors: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, float]:
    """P(click | the session up to this search) for each search, and the log of the partition function."""
    filtered = np.empty(len(emissions))
    log_partition, p = 0.0, 0.0
    for t, emission in enumerate(emissions):
        no_click, click = 1.0, 1.0
        if not starts[t]:
            no_click = (1 - p) * factors[0, 0] + p * factors[1, 0]
            click = (1 - p) * factors[0, 1] + p * factors[1, 1]
        if emission > 0:
            no_click *= np.exp(-emission)
            log_partition += emission
        else:
            click *= np.exp(emission)
        p = filtered[t] = click / (no_click + click)
        log_partition += np.log(no_click + click)
    return filtered, log_partition


@njit(cache=True, nogil=True)
def _backward(
    filtered: np.ndarray, factors: np.ndarray, starts: np.ndarray, y: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Expected less observed clicks by search, the same for the four steps, and the observed steps."""
    marginals = filtered.copy()
    expected, observed = np.zeros(4), np.zeros(4)
    for t in range(len(filtered) - 1, 0, -1):
        if starts[t]:
            continue
        marginals[t - 1] = 0.0
        for state in range(2):
            share = marginals[t] if state else 1 - marginals[t]
            from_click = filtered[t - 1] * factors[1, state]
            from_click /= from_click + (1 - filtered[t - 1]) * factors[0, state]
            expected[state] += share * (1 - from_click)
            expected[2 + state] += share * from_click
            marginals[t - 1] += share * from_click
        observed[2 * int(y[t - 1]) + int(y[t])] += 1
    return marginals - y, expected - observed, observed
