"""Weights over topics, and how those of a session's earlier searches are combined."""

import numpy as np
import pandas as pd
from scipy.special import softmax

LAMBDA = 0.1


def shares(weights: np.ndarray) -> np.ndarray:
    """Rows scaled to sum to one. A row of zeros, of which nothing is known, stays as it is."""
    return weights / np.maximum(weights.sum(axis=-1, keepdims=True), 1e-30)


def previous(values: np.ndarray, steps: np.ndarray, n: int = 1) -> np.ndarray:
    """The row `n` searches back in the same session, or zeros. `steps` counts from 1 in each session."""
    return np.where((steps > n)[:, None], np.roll(values, n, axis=0), 0)


def smoothed_history(weights: np.ndarray, steps: np.ndarray, background: np.ndarray) -> np.ndarray:
    """The normalised product of the earlier rows of a session, each smoothed as by Jelinek and Mercer.

    Rows of zeros are passed over, and with nothing before it a search gets zeros.
    """
    known = weights.any(axis=1, keepdims=True)
    logs = np.where(known, np.log((1 - LAMBDA) * weights + LAMBDA * background), 0)
    totals = pd.DataFrame(logs).groupby(np.cumsum(steps == 1)).cumsum().to_numpy()
    product = np.where(totals.any(axis=1, keepdims=True), softmax(totals, axis=1), 0)
    return previous(product, steps).astype(np.float32)
