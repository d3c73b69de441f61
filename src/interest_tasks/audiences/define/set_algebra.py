"""Set algebra over ranked lists of users, who are numbered from 0.

A clause gives every user a *depth*. A label's best member has a depth near 0, its last member 1, and the
runner-up as far again down the list 2. AND takes the larger depth and OR the smaller, so the users at depth
1 or less are exactly the plain set algebra's, and cutting elsewhere trades reach for precision.
"""

from collections.abc import Callable, Mapping
from functools import reduce

import numpy as np

from interest_tasks.audiences.define.expressions import Clause, Group, Not, Term
from interest_tasks.audiences.rankings.population import Population

Weights = Mapping[str, float]
"""A lookalike: how much each label id counts."""
Watcher = Callable[[Clause, np.ndarray], object]


def depths(clause: Clause, population: Population, seen: Watcher | None = None) -> np.ndarray:
    """Every user's depth: infinite if no size would admit them. `seen` is called with each clause's depths."""
    match clause:
        case Term(label, days):
            ranking = population.ranking(label)
            recent = slice(None) if days is None else ranking.ages < days
            result = np.full(len(population.active), np.inf, np.float32)
            result[ranking.users[recent]] = ranking.depths()[recent]
        case Not(inner):
            outside = (depths(inner, population, seen) > 1) & population.active
            result = np.where(outside, np.float32(0), np.float32(np.inf))
        case Group(operator, clauses):
            combine = np.maximum if operator == "AND" else np.minimum
            result = reduce(lambda a, b: combine(a, b, out=a), (depths(c, population, seen) for c in clauses))
    if seen:
        seen(clause, result)
    return result


def blended_depths(weights: Weights, population: Population) -> np.ndarray:
    """Depths for a lookalike. Being the last member of its weakest label, and no more, is depth 1."""
    scores = np.zeros(len(population.active), np.float32)
    for label, weight in sorted(weights.items()):
        ranking = population.ranking(label)
        scores[ranking.users] += weight * ranking.strengths()
    with np.errstate(divide="ignore"):
        return min(weights.values(), default=1) / scores


def cut(depth: np.ndarray, size: int | None) -> tuple[np.ndarray, float]:
    """The `size` best users, or with no size the members, and the depth at which that cuts."""
    if size is None:
        return depth <= 1, 1.0
    candidates = depth[np.isfinite(depth)]
    if size >= len(candidates):
        return np.isfinite(depth), float(candidates.max(initial=1))
    # Sorting is vectorised, and unlike partitioning it is not slowed by the many ties that NOT makes.
    limit = np.sort(candidates)[size - 1]
    chosen = depth < limit
    chosen[np.flatnonzero(depth == limit)[: size - np.count_nonzero(chosen)]] = True
    return chosen, float(limit)
