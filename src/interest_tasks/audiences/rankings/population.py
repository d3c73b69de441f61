"""Each label's users as a ranked array. Users are numbered from 0."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from interest_tasks.audiences.rankings.activity import Activity

NEVER = np.iinfo(np.int16).max
"""The age given to evidence that has no date, so that "in the last N days" never selects it."""


@dataclass(frozen=True)
class Ranking:
    """One label's members, best first, and then its runners-up."""

    users: np.ndarray
    ages: np.ndarray
    """Days since each user's last evidence: 0 is the log's last day."""
    members: int

    def depths(self) -> np.ndarray:
        """Near 0 for the best member, 1 for the last, and above 1 for the runners-up."""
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
    """Whether each user searched lately. NOT selects only among these. An erased user is False."""
    rankings: Mapping[str, Ranking]
    activity: "Activity | None" = None
    """What these users did, for rules."""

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
