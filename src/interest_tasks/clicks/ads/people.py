"""Everyone's recent history, in memory."""

from dataclasses import dataclass
from datetime import date
from typing import Self

import numpy as np

from interest_tasks import ragged
from interest_tasks.clicks.ads.counts import DAY
from interest_tasks.clicks.ads.history import MOST_DAYS, MOST_SEARCHES
from interest_tasks.clicks.ads.records import Timeline
from interest_tasks.clicks.ads.store import Shard, Store
from interest_tasks.storage import database


@dataclass(frozen=True)
class People:
    numbers: dict[str, int]
    """By each of a person's ids."""
    offsets: np.ndarray
    """Person `i` made the searches from `offsets[i]` up to `offsets[i + 1]`."""
    timeline: Timeline

    @classmethod
    def load(cls, store: Store, since: date) -> Self:
        """All that the features of a search on or after the day `since` can read."""
        keys, sizes, parts = [], [], []
        for shard in map(store.shard, range(store.manifest.facts.shards)):
            kept = _readable(shard, int(np.datetime64(since, "us").astype(np.int64)))
            people = ragged.runs(shard.firsts[kept])
            keys += shard.table["user_id"].take(kept[people[:-1]]).to_pylist()
            sizes.append(np.diff(people))
            ts, queries, offsets, impressions = shard.timeline
            offsets, rows = ragged.take(offsets, kept)
            parts.append(Timeline(ts[kept], queries.take(kept), offsets, impressions.take(rows)))
        numbers = {key: number for number, key in enumerate(keys)}
        devices = database.read_parquet(
            store.ws, store.manifest, "devices.parquet", ["user_id", "key"]
        ).to_pydict()
        numbers |= {one: numbers[key] for one, key in zip(*devices.values(), strict=True) if key in numbers}
        return cls(numbers, ragged.offsets_of(np.concatenate(sizes)), joined(parts))

    def before(self, user_id: str | None, moment: int) -> Timeline:
        """The person's last searches before that moment. Someone unknown has none."""
        ts, queries, offsets, impressions = self.timeline
        start = end = 0
        if user_id is not None and (number := self.numbers.get(user_id)) is not None:
            first = self.offsets[number]
            end = first + ts[first : self.offsets[number + 1]].searchsorted(moment)
            start = max(first, end - MOST_SEARCHES)
        own = offsets[start : end + 1]
        return Timeline(ts[start:end], queries[start:end], own - own[0], impressions[own[0] : own[-1]])


def joined(parts: list[Timeline]) -> Timeline:
    ts, queries, offsets, impressions = zip(*parts, strict=True)
    sizes = np.concatenate([ends[1:] - ends[:-1] for ends in offsets])
    return Timeline(np.concatenate(ts), _joined(queries), ragged.offsets_of(sizes), _joined(impressions))


def _joined(arrays: tuple[np.ndarray, ...]) -> np.ndarray:
    """As bytes, since NumPy copies records one field at a time."""
    return np.concatenate([array.view(np.uint8) for array in arrays]).view(arrays[0].dtype)


def _readable(shard: Shard, since: int) -> np.ndarray:
    """The searches that are near enough to the moment `since`, in days and in searches, or are after it."""
    ts = shard.timeline.ts
    earlier = np.bincount(shard.firsts, ts < since, len(ts))[shard.firsts]
    place = np.arange(len(ts)) - shard.firsts
    return np.flatnonzero((place >= earlier - MOST_SEARCHES) & (ts >= since - MOST_DAYS * DAY))
