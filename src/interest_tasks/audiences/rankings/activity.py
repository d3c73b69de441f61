"""Who meets a rule, read from the files of `publish_activity`. Every answer is a flag for each user number."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property, lru_cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from interest_tasks.audiences import control
from interest_tasks.audiences.artifacts import BacktestFacts, MemberFacts
from interest_tasks.audiences.rankings.sorted_files import SortedFiles
from interest_tasks.storage import database
from interest_tasks.storage.artifacts import Manifest
from interest_tasks.storage.workspace import Workspace

KEPT_ANSWERS = 256
"""Each edit on the page asks for the same few again. One takes a bit a user: 250 kB for 2 million."""


@dataclass(frozen=True, eq=False)
class Activity:
    ws: Workspace
    manifest: Manifest[MemberFacts] | Manifest[BacktestFacts]
    language: str

    def searched(self, words: tuple[str, ...], days: int | None, times: int) -> np.ndarray:
        """`words` are terms, which must all be in one query."""
        return self._flags(self._searchers, times, words, days)

    def located(self, place: str, days: int | None, times: int) -> np.ndarray:
        return self._flags(self._locals, times, place, days)

    def acted(self, event: str, label_id: str, days: int | None, times: int) -> np.ndarray:
        return self._flags(self._actors, times, f"{event}/{label_id}", days)

    def control_side(self, segment_id: str, share: float) -> np.ndarray:
        """Those whom the segment holds back, if it selects them."""
        return self._flags(self._held_back, 1, segment_id, share)

    def _flags(self, find: Callable[..., np.ndarray], times: int, *asked: object) -> np.ndarray:
        """Whom `find(*asked)` lists at least this many times."""
        return np.unpackbits(self._packed(find, times, *asked), count=self.manifest.facts.users).view(bool)

    @cached_property
    def _packed(self) -> Callable[..., np.ndarray]:
        def packed(find: Callable[..., np.ndarray], times: int, *asked: object) -> np.ndarray:
            return np.packbits(np.bincount(find(*asked), minlength=self.manifest.facts.users) >= times)

        return lru_cache(KEPT_ANSWERS)(packed)

    def _actors(self, topic: str, days: int | None) -> np.ndarray:
        return self._read("events", topic, days, "user_number")[0]

    def _locals(self, place: str, days: int | None) -> np.ndarray:
        return self._owners(self._read("places", place, days, "device")[0])

    def _searchers(self, words: tuple[str, ...], days: int | None) -> np.ndarray:
        devices, searches = self._read("words", words[0], days, "device", "search")
        for word in words[1:]:
            holding = pa.array(self._read("words", word, days, "search")[0])
            both = pc.is_in(searches, holding).to_numpy(zero_copy_only=False)
            devices, searches = devices[both], searches[both]
        return self._owners(devices)

    def _owners(self, devices: np.ndarray) -> np.ndarray:
        """The user number of each device that is an active person's."""
        known, numbers = self._devices
        devices = np.sort(devices)  # Which makes the search several times as fast.
        at = np.searchsorted(known, devices).clip(max=len(known) - 1)
        return numbers[at[known[at] == devices]] if len(known) else numbers

    @cached_property
    def _devices(self) -> list[np.ndarray]:
        table = database.read_parquet(self.ws, self.manifest, "devices.parquet", ["device", "user_number"])
        return [column.to_numpy() for column in table.columns]

    def _held_back(self, segment_id: str, share: float) -> np.ndarray:
        with database.connect(self.ws) as con:
            control.attach(con)
            database.view_parquet(con, "activity", [self.ws.url(self.manifest, "users.parquet")])
            group = {"segment_id": segment_id, "control_share": share}
            return database.query(con, "audiences/activity/control_group", **group).fetchnumpy()[
                "user_number"
            ]

    def _read(self, file: str, topic: str, days: int | None, *columns: str) -> list[np.ndarray]:
        # Arrow lowers letters as the SQL that wrote them does. Python differs on some, such as İ.
        where = pc.field("topic") == pc.utf8_lower(topic.strip())
        if days:
            where &= pc.field("day") > self.manifest.facts.as_of - timedelta(days)
        return self._files.read(file, list(columns), where)

    @cached_property
    def _files(self) -> SortedFiles:
        return SortedFiles(self.ws, self.manifest)
