"""A fitted model, as plain arrays.

An impression's log odds are the sum of two parts: the ad's appeal, which boosted trees give from everything but
its position, and the effect of the position.
"""

import io
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numba import njit

from interest_tasks.clicks.ads.features import NAMES
from interest_tasks.clicks.ads.records import SLOTS

NODE = np.dtype([("feature", "i4"), ("left", "i4"), ("right", "i4"), ("value", "f4")])
"""`value` is a split's threshold, or where `feature` is -1, a leaf's score."""
DECIMALS = 6


@dataclass(frozen=True)
class AdModel:
    nodes: np.ndarray
    roots: np.ndarray
    slot_effects: np.ndarray
    """What each slot adds to the log odds. The top one adds nothing."""

    def log_odds(self, x: np.ndarray) -> np.ndarray:
        """In the top slot."""
        return walk(self.nodes, self.roots, x)

    def placed(self, log_odds: np.ndarray, slots: np.ndarray) -> np.ndarray:
        """The chance of a click in these slots."""
        return probabilities(log_odds + self.slot_effects[slots])

    def save(self, path: Path) -> None:
        np.savez(path, features=NAMES, **vars(self))

    @classmethod
    def load(cls, stored: bytes) -> Self:
        """Raises ValueError unless it is whole, and of these features: compiled code follows the indices unchecked."""
        try:
            arrays = dict(np.load(io.BytesIO(stored), allow_pickle=False))
            features, model = arrays.pop("features").tolist(), cls(**arrays)
        except (TypeError, KeyError, EOFError, zipfile.BadZipFile) as error:
            raise ValueError("not a model") from error
        nodes = model.nodes
        if features != NAMES or nodes.dtype != NODE or model.slot_effects.shape != (SLOTS,):
            raise ValueError("not a model")
        splits = np.flatnonzero(nodes["feature"] >= 0)
        children = np.stack([nodes["left"][splits], nodes["right"][splits]])
        inside = np.r_[children.ravel(), model.roots]
        if (children <= splits).any() or ((inside < 0) | (inside >= len(nodes))).any():
            raise ValueError("a tree points outside itself")
        if (nodes["feature"] >= len(NAMES)).any():
            raise ValueError("a tree reads an unknown feature")
        return model


def probabilities(log_odds: np.ndarray) -> np.ndarray:
    """Rounded, so that a window of any size is measured exactly from counts."""
    bounded = np.minimum(np.maximum(log_odds, -13.8), 13.8)  # One in a million.
    return (1 / (1 + np.exp(-bounded))).round(DECIMALS)


@njit(cache=True, nogil=True)
def walk(nodes: np.ndarray, roots: np.ndarray, x: np.ndarray) -> np.ndarray:
    """The sum of the trees' leaves for each row. Rows go in blocks, which keeps them and a tree in cache."""
    sums = np.zeros(len(x))
    for start in range(0, len(x), 64):
        for root in roots:
            for row in range(start, min(start + 64, len(x))):
                node = nodes[root]
                while node.feature >= 0:
                    node = nodes[node.left if x[row, node.feature] <= node.value else node.right]
                sums[row] += node.value
    return sums
