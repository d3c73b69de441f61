"""Who meets a rule, read from the files of `publish_activity`. Every answer is a flag for each user number."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property, lru_cache

import numpy as np

from interest_tasks.audiences import control
from interest_tasks.audiences.artifacts import BacktestFacts, MemberFacts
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
        return self._read("events", "topic_users", topic=topic, since=self._since(days))["user_number"]

    def _locals(self, place: str, days: int | None) -> np.ndarray:
        return self._owners(
            self._read("places", "place_searches", topic=place, since=self._since(days))["device"]
        )

    def _searchers(self, words: tuple[str, ...], days: int | None) -> np.ndarray:
        first, *others = (
            self._read("words", "word_searches", topic=x, since=self._since(days)) for x in words
        )
        whole = np.ones(len(first["search"]), bool)
        for other in others:
            whole &= np.isin(first["search"], other["search"])
        return self._owners(first["device"][whole])

    def _owners(self, devices: np.ndarray) -> np.ndarray:
        """The user number of each device that is an active person's."""
        known, numbers = self._devices
        at = np.searchsorted(known, devices).clip(max=len(known) - 1)
        return numbers[at[known[at] == devices]] if len(known) else numbers

    @cached_property
    def _devices(self) -> list[np.ndarray]:
        table = database.read_parquet(self.ws, self.manifest, "devices.parquet", ["device", "user_number"])
        return [column.to_numpy() for column in table.columns]

    def _held_back(self, segment_id: str, share: float) -> np.ndarray:
        return self._read("users", "control_group", segment_id=segment_id, control_share=share)["user_number"]

    def _since(self, days: int | None) -> date:
        return self.manifest.facts.as_of - timedelta(days) if days else date.min

    def _read(self, file: str, query: str, **params: object) -> dict:
        paths = [path for path in self.manifest.paths if path.endswith(f"/{file}.parquet")]
        with database.connect(self.ws) as con:
            control.attach(con)
            database.view_parquet(con, "activity", [f"{self.ws.location}/{path}" for path in paths])
            return con.execute(database.sql(f"audiences/activity/{query}"), params).fetchnumpy()
