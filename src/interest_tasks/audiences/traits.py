"""Which labels set a group of users apart, and how well those labels find the group again."""

import math
from dataclasses import dataclass

import numpy as np

from interest_tasks.audiences import selection
from interest_tasks.audiences.selection import Population

MAX_TRAITS = 20
MIN_SEEDS_A_TRAIT = 5
"""A trait of fewer would be chance, and would tell on the few who have it."""
MIN_Z = 3.1
"""One label in a thousand passes this by luck."""
FOLDS = 5


@dataclass(frozen=True)
class Trait:
    label_id: str
    seed_share: float
    others_share: float

    @property
    def ratio(self) -> float:
        return self.seed_share / self.others_share

    @property
    def weight(self) -> float:
        """The evidence that membership gives, less for a label that few of the seeds have."""
        return round(math.log(self.ratio) * math.sqrt(self.seed_share), 4)


def traits(seeds: np.ndarray, population: Population) -> list[Trait]:
    """The labels that `seeds`, which are distinct user numbers, hold far more often than others do."""
    others = population.size - len(seeds)
    found = []
    for label_id, held in population.shared_members(population.mask(seeds)).items():
        # The half keeps the ratio finite when only seeds hold the label.
        others_share = (population.ranking(label_id).members - held + 0.5) / (others + 1)
        trait = Trait(label_id, held / len(seeds), others_share)
        if held >= MIN_SEEDS_A_TRAIT and trait.ratio > 1 and _z(trait, len(seeds), others + 1) >= MIN_Z:
            found.append(trait)
    return sorted(found, key=lambda trait: (-trait.weight, trait.label_id))[:MAX_TRAITS]


def weights(found: list[Trait]) -> dict[str, float]:
    return {trait.label_id: trait.weight for trait in found}


def held_out_recall(seeds: np.ndarray, population: Population, size: int) -> float:
    """The share of seeds who land in an audience of `size` that was learnt without them."""
    folds = np.arange(len(seeds)) % FOLDS
    recalled = 0
    for fold in range(FOLDS):
        learnt = weights(traits(seeds[folds != fold], population))
        chosen, _ = selection.cut(selection.blended_depths(learnt, population), size)
        recalled += int(np.count_nonzero(chosen[seeds[folds == fold]]))
    return recalled / len(seeds)


def _z(trait: Trait, seeds: int, others: int) -> float:
    # The arcsine steadies the variance of small shares, where the plain test calls luck significant.
    gap = math.asin(math.sqrt(trait.seed_share)) - math.asin(math.sqrt(trait.others_share))
    return 2 * gap / math.sqrt(1 / seeds + 1 / others)
