"""Category disambiguation: one path for each clicked ad, chosen so that the paths agree the most.

A trail is one such choice. Its weight is the number of categories that its paths share, summed over pairs
of ads. There are exponentially many trails, so only the best BEAM are extended at each click. Nearly every
session has no more than that, and then the search is exact.
"""

from collections.abc import Iterator, Sequence

import numpy as np

BEAM = 64

Path = tuple[str, ...]


def coherent_trails(ads: Sequence[Sequence[Path]], categories: Sequence[str]) -> Iterator[np.ndarray]:
    """After each ad, how many paths of the best trail so far start in each category. Ties are averaged."""
    nodes: dict[Path, int] = {(category,): index for index, category in enumerate(categories)}
    choices = [
        [[nodes.setdefault(path[: depth + 1], len(nodes)) for depth in range(len(path))] for path in paths]
        for paths in ads
    ]
    # A trail is kept as the number of its paths through each category, which is enough to extend it.
    trails, weights = np.zeros((1, len(nodes)), np.int32), np.zeros(1, np.int64)
    for paths in choices:
        if paths:
            weights = np.concatenate([weights + trails[:, path].sum(axis=1) for path in paths])
            trails = np.concatenate([trails + np.bincount(path, minlength=len(nodes)) for path in paths])
        if len(paths) > 1:
            distinct = {trails[index].tobytes(): index for index in np.argsort(-weights, kind="stable")}
            kept = list(distinct.values())[:BEAM]
            trails, weights = trails[kept], weights[kept]
        yield trails[weights == weights.max(), : len(categories)].mean(axis=0)
