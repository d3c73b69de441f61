"""A lock that works on any store, and that a killed holder does not keep."""

import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from interest_tasks.storage.workspace import Workspace

PATIENCE = 20.0
"""Seconds without a heartbeat after which the holder is taken for dead, by the waiter's own clock."""


@contextmanager
def held(ws: Workspace, name: str) -> Iterator[None]:
    path = f"locks/{name}"
    _acquire(ws, path)
    released = threading.Event()
    heart = threading.Thread(target=_beat, args=(ws, path, released), daemon=True)
    heart.start()
    try:
        yield
    finally:
        released.set()
        heart.join()
        with suppress(FileNotFoundError):
            ws.fs.rm_file(f"{ws.root}/{path}")


def _acquire(ws: Workspace, path: str) -> None:
    seen, since = None, time.monotonic()
    while not _create(ws, path):
        beat = ws.read(path)
        if beat != seen:
            seen, since = beat, time.monotonic()
        # Of all who wait, only the one who files this note takes over. If they die too, the next round does.
        rounds = int((time.monotonic() - since) / PATIENCE)
        if beat and rounds and _create(ws, f"{path}.abandoned-{beat.hex()}-{rounds}"):
            ws.write(path, secrets.token_bytes(8))
            return
        time.sleep(PATIENCE / 200)


def _create(ws: Workspace, path: str) -> bool:
    try:
        ws.write(path, secrets.token_bytes(8), exclusive=True)
    except FileExistsError:
        return False
    return True


def _beat(ws: Workspace, path: str, released: threading.Event) -> None:
    while not released.wait(PATIENCE / 10):
        with suppress(OSError):
            ws.write(path, secrets.token_bytes(8))
