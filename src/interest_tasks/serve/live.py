"""What a server holds, kept up to date. A new index or ranker is loaded beside the old, which answers meanwhile."""

import asyncio
import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from interest_tasks import settings
from interest_tasks.clicks.ads.ranker import NoAdModel, Ranker
from interest_tasks.errors import UserError
from interest_tasks.serve.segments import Index
from interest_tasks.storage import suppression
from interest_tasks.storage.workspace import ERASURE_MARK, MARK_TRUSTED_SECONDS, Workspace

log = logging.getLogger(__name__)

POLL_SECONDS = 1.0
RETRY_SECONDS = 10.0
PATIENCE = 5.0
"""Seconds after which requests stop waiting for a reading of the suppression list."""
SUPPRESSION = "suppression list"


class Faults(dict[str, str]):
    """What is wrong with each part that is failing. A fault is logged once, however long it lasts."""

    @contextmanager
    def noting(self, part: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # Each store's library has errors of its own.
            # Another library's message could quote a row.
            reason = str(error) if isinstance(error, UserError | OSError) else type(error).__name__
            if self.get(part) != reason:
                log.warning("Cannot load the %s: %s", part, reason)
            self[part] = reason
        else:
            self.pop(part, None)


class Forgotten:
    """The suppression list, which covers the time between an erasure and the loading that follows it.

    An erasure adds to the list, and then changes the mark. So a list is current while the mark is as it was.
    """

    def __init__(self, ws: Workspace, faults: Faults) -> None:
        self._ws, self._faults = ws, faults
        checked = time.monotonic()
        self._state: tuple[float, bytes | None, Callable[[str], bool]]
        self._state = checked, ws.read(ERASURE_MARK), suppression.lookup(ws)
        self._reading: asyncio.Task | None = None
        self._began = checked

    async def may_include(self, user_id: str) -> bool:
        """Anyone may have been forgotten while the list cannot be read."""
        asked = time.monotonic()
        while not self._is_current(asked):
            if not await self.check():
                return True
        return self._state[2](user_id)

    async def check(self) -> bool:
        """Read the mark, or wait for a reading that is under way. Returns whether it succeeded in time."""
        if self._reading is None or self._reading.done():
            self._reading, self._began = asyncio.create_task(asyncio.to_thread(self._read)), time.monotonic()
        reading = self._reading
        await asyncio.wait([reading], timeout=self._began + PATIENCE - time.monotonic())
        if not reading.done():
            self._faults[SUPPRESSION] = "The store does not answer."
        return SUPPRESSION not in self._faults

    async def follow(self) -> None:
        """So that no request waits for an object store."""
        while True:
            await asyncio.gather(self.check(), asyncio.sleep(MARK_TRUSTED_SECONDS / 4))

    def _is_current(self, asked: float) -> bool:
        checked, mark, _ = self._state
        if not self._ws.is_local:
            return asked - checked < MARK_TRUSTED_SECONDS
        try:
            return asked <= checked or self._ws.read(ERASURE_MARK) == mark
        except OSError:
            return False

    def _read(self) -> None:
        with self._faults.noting(SUPPRESSION):
            checked, mark = time.monotonic(), self._ws.read(ERASURE_MARK)
            _, last_mark, listed = self._state
            self._state = checked, mark, listed if mark == last_mark else suppression.lookup(self._ws)


class Live:
    def __init__(self, location: str, overrides: list[str]) -> None:
        self._open = partial(Workspace.open, location, overrides)
        self._ws = self._open()
        self._settings_text: bytes | None = None
        self.faults = Faults()
        self.forgotten = Forgotten(self._ws, self.faults)
        self.index = Index.load(self._ws)
        self.ranker: Ranker | None = None
        self._refresh("ad model", self._load_ranker)

    async def follow(self) -> None:
        """Take up each change. A part that cannot be loaded stays as it was, and holds up no other."""

        async def poll(part: str, load: Callable[[], None]) -> None:
            while True:
                await asyncio.sleep(RETRY_SECONDS if part in self.faults else POLL_SECONDS)
                await asyncio.to_thread(self._refresh, part, load)

        loads = {"settings": self._load_settings, "segments": self._load_index, "ad model": self._load_ranker}
        await asyncio.gather(self.forgotten.follow(), *map(poll, loads, loads.values()))

    def _refresh(self, part: str, load: Callable[[], None]) -> None:
        with self.faults.noting(part):
            load()

    def _load_settings(self) -> None:
        if (text := self._ws.read(settings.FILE)) != self._settings_text:
            self._ws, self._settings_text = self._open(), text

    def _load_index(self) -> None:
        if self.index.is_stale(self._ws):
            self.index = Index.load(self._ws)
            log.info("Serving %d segment(s), as of %s", len(self.index.segments), self.index.as_of)

    def _load_ranker(self) -> None:
        try:
            if self.ranker is None or self.ranker.is_stale(self._ws):
                self.ranker = Ranker.load(self._ws)
                log.info("Ranking ads with click version %s", self.ranker.version)
        except NoAdModel:
            self.ranker = None
