"""Set algebra over ranked lists of users, who are numbered from 0.

A clause gives every user a *depth*. A label's best member has a depth near 0, its last member 1, and the
runner-up as far again down the list 2. AND takes the larger depth and OR the smaller, so the users at depth
1 or less are exactly the plain set algebra's, and cutting elsewhere trades reach for precision.
"""

from collections.abc import Callable, Mapping
from functools import partial, reduce

import numpy as np

from interest_tasks.audiences.define.expressions import Clause, Group, Not, Term
from interest_tasks.audiences.rankings.population import Population

Weights = Mapping[str, float]
"""A lookalike: how much each label id counts."""
Watcher = Callable[[Clause, np.ndarray], object]
Meets = Callable[[Term], np.ndarray]
"""Whether each user meets a rule."""


def depths(
    clause: Clause,
    population: Population,
    seen: Watcher | None = None,
    meets: Meets | None = None,
    barred: np.ndarray | None = None,
) -> np.ndarray:
    """Every user's depth: infinite if no size would admit them. `seen` is called with each clause's depths.

    No clause admits the users whose numbers are `barred`, not even a NOT.
    """
    inner_depths = partial(depths, population=population, seen=seen, meets=meets, barred=barred)
    match clause:
        case Term(label, days, "label"):
            ranking = population.ranking(label)
            recent = slice(None) if days is None else ranking.ages < days
            result = np.full(len(population.active), np.inf, np.float32)
            result[ranking.users[recent]] = ranking.depths()[recent]
        case Term():
            assert meets
            result = _all_alike(meets(clause) & population.active)
        case Not(inner):
            result = _all_alike((inner_depths(inner) > 1) & population.active)
        case Group(operator, clauses):
            combine = np.maximum if operator == "AND" else np.minimum
            result = reduce(lambda a, b: combine(a, b, out=a), map(inner_depths, clauses))
    if barred is not None:
        result[barred] = np.inf
    if seen:
        seen(clause, result)
    return result


def _all_alike(inside: np.ndarray) -> np.ndarray:
    """A rule or a NOT ranks no one: each user is at depth 0, or out."""
    return np.array([np.inf, 0], np.float32).take(inside.view(np.uint8))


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
