"""Set algebra over ranked lists of users, who are numbered from 0.

A clause gives every user a *depth*. A label's best member has a depth near 0, its last member 1, and the
runner-up as far again down the list 2. AND takes the larger depth and OR the smaller, so the users at depth
1 or less are exactly the plain set algebra's, and cutting elsewhere trades reach for precision.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from interest_tasks.audiences.define.expressions import Clause, Group, Not, Term

NEVER = np.iinfo(np.int16).max
"""The age of evidence that has no date, which no recency admits."""


@dataclass(frozen=True)
class Ranking:
    """One label's members, best first, and then its runners-up."""

    users: np.ndarray
    ages: np.ndarray
    """Days since each user's last evidence: 0 is the log's last day."""
    members: int

    def depths(self) -> np.ndarray:
        # Divided in float64, so that the first runner-up stays above 1 in a label of any size.
        ranks = np.arange(1, len(self.users) + 1) + (self.members == 0)
        depths = (ranks / max(self.members, 1)).astype(np.float32)
        depths[self.members :] = np.maximum(
            depths[self.members :], np.nextafter(np.float32(1), np.float32(2))
        )
        return depths

    def strengths(self) -> np.ndarray:
        """2 for the best members, 1 for the last, and soon near 0 for the runners-up."""
        return 2 / (1 + np.square(np.square(self.depths())))


NOBODY = Ranking(np.empty(0, np.int32), np.empty(0, np.int16), 0)


@dataclass(frozen=True)
class Population:
    active: np.ndarray
    """Who NOT is taken against. An erased user leaves a False here."""
    rankings: Mapping[str, Ranking]

    @cached_property
    def size(self) -> int:
        return int(np.count_nonzero(self.active))

    def ranking(self, label_id: str) -> Ranking:
        return self.rankings.get(label_id, NOBODY)

    def members(self, label_id: str) -> np.ndarray:
        ranking = self.ranking(label_id)
        return ranking.users[: ranking.members]

    def mask(self, users: np.ndarray) -> np.ndarray:
        mask = np.zeros(len(self.active), bool)
        mask[users] = True
        return mask

    def shared_members(self, mask: np.ndarray) -> dict[str, int]:
        """How many of each label's members are in `mask`."""
        return {label: int(np.count_nonzero(mask.take(self.members(label)))) for label in self.rankings}


Weights = Mapping[str, float]
"""A lookalike: how much each label id counts."""
Watcher = Callable[[Clause, np.ndarray], object]


def depths(clause: Clause, population: Population, seen: Watcher | None = None) -> np.ndarray:
    """Every user's depth: infinite if no size would admit them. `seen` is shown each clause's result."""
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
