"""Which labels set a group of users apart, and how well those labels find the group again."""

import math
from dataclasses import dataclass, replace

import numpy as np

from interest_tasks.audiences.define import set_algebra
from interest_tasks.audiences.rankings.population import Population

MAX_TRAITS = 30
MIN_SEEDS_A_TRAIT = 5
"""A label that fewer seeds hold may be chance, and would reveal something about those few people."""
MIN_Z = 3.1
"""One label in a thousand passes this by luck."""
MIN_WEIGHT = 0.05
SAMPLE = 20_000
FOLDS = 5
MIN_HOLDING = 0.9
"""By default a lookalike stops where fewer than this share of the next users hold one of its labels."""


@dataclass(frozen=True)
class Trait:
    label_id: str
    seed_share: float
    others_share: float
    weight: float = 1.0
    """What it adds to the other traits, as a share of what the strongest adds."""

    @property
    def ratio(self) -> float:
        return self.seed_share / self.others_share


def traits(seeds: np.ndarray, population: Population) -> list[Trait]:
    """The labels that `seeds`, which are distinct user numbers, hold far more often than others do."""
    is_seed, others = population.mask(seeds), population.size - len(seeds)
    scored = []
    for label_id, held in population.shared_members(is_seed).items():
        # The half keeps the ratio finite when only seeds hold the label.
        others_share = (population.ranking(label_id).members - held + 0.5) / (others + 1)
        trait = Trait(label_id, held / len(seeds), others_share)
        if others and held >= MIN_SEEDS_A_TRAIT and (z := _z(trait, len(seeds), others)) >= MIN_Z:
            scored.append((-z, label_id, trait))
    found = [trait for *_, trait in sorted(scored)[:MAX_TRAITS]]
    if not found:
        return []
    fitted = _fit(found, seeds, np.flatnonzero(population.active & ~is_seed), population)
    weighted = (replace(trait, weight=round(float(w), 3)) for trait, w in zip(found, fitted, strict=True))
    return [trait for trait in weighted if trait.weight >= MIN_WEIGHT]


def weights(found: list[Trait]) -> dict[str, float]:
    return {trait.label_id: trait.weight for trait in found}


def holders(learnt: dict[str, float], population: Population) -> np.ndarray:
    """Whether each user is a member of any of these labels."""
    return population.mask(np.concatenate([population.members(label_id) for label_id in learnt]))


def evident_size(learnt: dict[str, float], population: Population) -> int:
    """How far down a lookalike's ranking the users hold its labels. Beyond that they are mostly runners-up."""
    best_first = np.argsort(set_algebra.blended_depths(learnt, population), kind="stable")
    return int(np.argmax(np.cumsum(holders(learnt, population)[best_first] - MIN_HOLDING))) + 1


def held_out_recall(seeds: np.ndarray, population: Population, size: int) -> float:
    """The share of seeds who land in an audience of `size` that was learnt without them."""
    folds = np.arange(len(seeds)) % FOLDS
    recalled = 0
    for fold in range(FOLDS):
        learnt = weights(traits(seeds[folds != fold], population))
        chosen, _ = set_algebra.cut(set_algebra.blended_depths(learnt, population), size)
        recalled += int(np.count_nonzero(chosen[seeds[folds == fold]]))
    return recalled / len(seeds)


def _z(trait: Trait, seeds: int, others: int) -> float:
    # The arcsine steadies the variance of small shares, where the plain test calls luck significant.
    gap = math.asin(math.sqrt(trait.seed_share)) - math.asin(math.sqrt(trait.others_share))
    return 2 * gap / math.sqrt(1 / seeds + 1 / others)


def _fit(found: list[Trait], seeds: np.ndarray, others: np.ndarray, population: Population) -> np.ndarray:
    """Regress being a seed on all the traits at once, so that those which say the same share one weight.

    Weighing each alone would count heavy users, who have many labels, many times over.
    """
    from scipy.optimize import nnls

    groups = [seeds[:SAMPLE], others[:SAMPLE]]  # Users are numbered by hash, so the first are a fair sample.
    rows = np.concatenate(groups)
    strengths = np.zeros((len(rows), len(found)))
    for column, trait in enumerate(found):
        ranking, everyone = population.ranking(trait.label_id), np.zeros(len(population.active), np.float32)
        everyone[ranking.users] = ranking.strengths()
        strengths[:, column] = everyone[rows]
    sizes = [len(group) for group in groups]
    balance = np.repeat(1 / np.array(sizes), sizes)
    strengths -= np.average(strengths, axis=0, weights=balance)
    fitted, _ = nnls(strengths * np.sqrt(balance)[:, None], np.repeat([1, -1], sizes) * np.sqrt(balance))
    return fitted / (fitted.max() or 1)
