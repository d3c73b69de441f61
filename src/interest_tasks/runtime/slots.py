"""Holds a machine to `concurrent_tasks` of our tasks, however many its Airflow is willing to start."""

import fcntl
import logging
import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from interest_tasks.storage.artifacts import fingerprint
from interest_tasks.storage.workspace import Workspace

log = logging.getLogger(__name__)


@contextmanager
def slot(ws: Workspace) -> Iterator[None]:
    """Wait for one of this machine's slots. They are file locks, so a killed task gives its slot back."""
    folder = Path(tempfile.gettempdir(), f"interest-tasks-slots-{os.getuid()}-{fingerprint(ws.location)}")
    folder.mkdir(mode=0o700, exist_ok=True)
    slots = ws.settings.concurrent_tasks
    for attempt in count():
        with (folder / str(attempt % slots)).open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                pass
            else:
                yield
                return
        if attempt == slots - 1:
            log.info("Waiting: this machine already runs %d tasks (the concurrent_tasks setting)", slots)
        if attempt >= slots - 1:
            time.sleep(0.5 / slots)
