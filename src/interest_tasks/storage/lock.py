"""A lock that works on any store, and that a killed holder does not keep.

The lock is a file that holds its owner's token and a heartbeat. A holder that stalls for long enough is taken
for dead, so each of its writes and deletes first checks that the file still names it.
"""

import logging
import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from interest_tasks.storage.artifacts import fingerprint
from interest_tasks.storage.folder import WRITE_CHECKS
from interest_tasks.storage.workspace import Workspace

log = logging.getLogger(__name__)

PATIENCE = 20.0
"""Seconds without a heartbeat after which the holder is taken for dead, by the waiter's own clock."""


class LockLost(OSError):
    """Not a UserError, because a retry is the cure."""


@contextmanager
def held(ws: Workspace, name: str) -> Iterator[None]:
    """Wait for the lock. If it is lost, the block's next write raises LockLost, and so does its end."""
    claim = _Claim(ws, f"locks/{name}")
    claim.acquire()
    released = threading.Event()
    heart = threading.Thread(target=claim.beat_until, args=(released,), daemon=True)
    heart.start()
    outer = WRITE_CHECKS.set((*WRITE_CHECKS.get(), claim.check))
    try:
        yield
        claim.check()
    finally:
        WRITE_CHECKS.reset(outer)
        released.set()
        heart.join()
        claim.release()


@dataclass(frozen=True)
class _Claim:
    ws: Workspace
    path: str
    token: bytes = field(default_factory=lambda: secrets.token_bytes(8))

    def acquire(self) -> None:
        seen, since = None, time.monotonic()
        while not self._create(self.path):
            beat = self.ws.read(self.path)
            if beat != seen:
                if seen is None:
                    log.info(
                        "Waiting for %s. If its holder was killed, that takes %.0f s", self.path, PATIENCE
                    )
                seen, since = beat, time.monotonic()
            # Only the waiter that creates this note takes over. If it dies too, the next round has a new note.
            rounds = int((time.monotonic() - since) / PATIENCE)
            note = f"{self.path}.abandoned-{fingerprint(beat)}-{rounds}"
            if rounds and self._create(note) and self.ws.read(self.path) == beat:
                self.ws.write(self.path, self._new_beat())
                return
            time.sleep(PATIENCE / 200)

    def check(self) -> None:
        if not self._is_ours():
            raise LockLost(
                f"This task stalled, and another took over {self.ws.location}/{self.path}. Run it again."
            )

    def beat_until(self, released: threading.Event) -> None:
        while not released.wait(PATIENCE / 10):
            with suppress(OSError):
                self.check()
                self.ws.write(self.path, self._new_beat())

    def release(self) -> None:
        if self._is_ours():
            # Not `delete`, which would take the next holder's file for one that the store had kept.
            with suppress(FileNotFoundError):
                self.ws.fs.rm_file(f"{self.ws.root}/{self.path}")

    def _is_ours(self) -> bool:
        return (self.ws.read(self.path) or b"").startswith(self.token)

    def _new_beat(self) -> bytes:
        return self.token + secrets.token_bytes(8)

    def _create(self, path: str) -> bool:
        try:
            self.ws.write(path, self._new_beat(), exclusive=True)
        except FileExistsError:
            return False
        return True
