"""What a set of users searched and saw, read from the files of `publish_traffic`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
import pyarrow.compute as pc

from interest_tasks.audiences.artifacts import BacktestFacts, MemberFacts
from interest_tasks.audiences.rankings import periods
from interest_tasks.audiences.rankings.sorted_files import SortedFiles
from interest_tasks.storage import database
from interest_tasks.storage.artifacts import Manifest
from interest_tasks.storage.workspace import Workspace

GROUPS = 32
"""Sums are kept for this many groups of users, whose scatter says how sure their total is."""
KEPT_TOPICS = 32
"""Each edit on the page asks for the same few again. One takes 20 bytes a user who saw it."""
SEARCHES, ADS = "searches", "ads"


@dataclass(frozen=True, eq=False)
class Traffic:
    ws: Workspace
    manifest: Manifest[MemberFacts] | Manifest[BacktestFacts]

    def leads(self, topic: str) -> np.ndarray:
        """The days that count for a topic: those that its sources cover."""
        facts = self.manifest.facts
        assert facts.traffic
        days = facts.traffic.search_days if topic == SEARCHES else facts.traffic.ad_days
        return periods.leads(days, facts.as_of)

    def sums(self, topics: Sequence[str], chosen: np.ndarray) -> np.ndarray:
        """Periods x groups, over the users who are flagged in `chosen`. An ad of several topics counts once."""
        sums = np.zeros((3, GROUPS), np.int64)
        counted = np.zeros(0, bool)
        for topic in topics:
            users, mixes, *counts = self._rows(topic)
            kept = np.flatnonzero(chosen.take(users))
            if len(topics) > 1:
                own = mixes.take(kept)
                counted = np.pad(counted, (0, max(0, own.max(initial=0) + 1 - len(counted))))
                kept = kept[~counted.take(own)]
                counted[own] = True
            # Users are numbered in hash order, so a run of numbers is a random group.
            bounds = kept.searchsorted(users.searchsorted(self._first_of_group))
            filled = np.flatnonzero(np.diff(bounds, append=len(kept)))
            for total, column in zip(sums, counts, strict=False):
                total[filled] += np.add.reduceat(column.take(kept), bounds[filled], dtype=np.int64)
        return sums

    def totals(self, topics: Sequence[str]) -> np.ndarray:
        """Everyone's count on each of the topics' `leads`."""
        none = np.zeros(len(self.leads(topics[0])))
        return np.sum([self._totals.get(topic, none) for topic in topics], axis=0)

    def early_share(self, topic: str) -> float:
        """Of a backtest's held-out traffic, the share in the first half."""
        early, late = (int(column.sum()) for column in self._rows(topic)[3:])
        return (early + 1) / (early + late + 2)

    @cached_property
    def _first_of_group(self) -> np.ndarray:
        return (np.arange(GROUPS) * self.manifest.facts.users // GROUPS).astype(np.int32)

    @cached_property
    def _totals(self) -> dict[str, np.ndarray]:
        table = database.read_parquet(self.ws, self.manifest, "totals.parquet")
        by_topic = table.group_by("topic", use_threads=False).aggregate([("day", "list"), ("total", "list")])
        found = {}
        for row in by_topic.to_pylist():
            leads = self.leads(row["topic"])
            totals = found[row["topic"]] = np.zeros(len(leads))
            totals[leads.searchsorted(periods.leads(row["day_list"], self.manifest.facts.as_of))] = row[
                "total_list"
            ]
        return found

    @cached_property
    def _rows(self) -> Callable[[str], list[np.ndarray]]:
        later = ["early", "late"] if isinstance(self.manifest.facts, BacktestFacts) else []
        files = SortedFiles(self.ws, self.manifest)

        def read(topic: str) -> list[np.ndarray]:
            return files.read("traffic", ["user_number", "mix", "recent", *later], pc.field("topic") == topic)

        return lru_cache(KEPT_TOPICS)(read)
