"""Random draws over whole arrays."""

import numpy as np


def mix(seeds: np.ndarray, salt: int | np.ndarray) -> np.ndarray:
    """A new 64-bit seed from each seed and a salt, by the SplitMix64 finaliser."""
    x = seeds.astype(np.uint64) + np.multiply(np.asarray(salt + 2, np.uint64), np.uint64(0x9E3779B97F4A7C15))
    x = (x ^ (x >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> 27)) * np.uint64(0x94D049BB133111EB)
    return x ^ (x >> 31)


def uniform(seeds: np.ndarray, salt: int) -> np.ndarray:
    """A number in [0, 1) that depends only on the seed and the salt."""
    return (mix(seeds, salt) >> 11) * 2.0**-53


def zipf(u: np.ndarray, size: int | np.ndarray, offset: float = 2.0) -> np.ndarray:
    """Turn uniform numbers into ranks under `size`, with probability close to 1 / (rank + offset)."""
    return np.minimum((offset * ((1 + size / offset) ** u - 1)).astype(np.int64), size - 1)


def weighted(u: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Turn uniform numbers into indices, in proportion to `weights`."""
    total = np.cumsum(weights, dtype=np.float64)
    return np.searchsorted(total, u * total[-1], side="right")


def last_true(flags: np.ndarray) -> np.ndarray:
    """For each position, the latest position up to it whose flag is set."""
    return np.maximum.accumulate(np.where(flags, np.arange(len(flags)), 0))
