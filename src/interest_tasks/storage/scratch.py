"""Temporary folders. They hold people's rows, so none may outlive its process, however that ends.

A folder is deleted when its block ends. If the process is killed first, a watcher deletes it at once, on
whichever machine it is. If the watcher dies too, as in a power cut, the next `sweep` on that machine does.
"""

import fcntl
import os
import secrets
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path

_PREFIX = "interest-tasks-scratch-"

# Waits in the background for its input to close, which happens when this process ends.
_WATCHER = 'trap "" HUP INT TERM; exec 3<&0; (read -r _ <&3; rm -rf -- "$1"*) &'


@contextmanager
def folder() -> Iterator[Path]:
    """An empty folder under TMPDIR that only this account can open."""
    parent = tempfile.gettempdir()
    prefix = _watched_prefix(os.getpid(), parent)
    with ExitStack() as claims:
        while True:
            path = Path(tempfile.mkdtemp(prefix=prefix, dir=parent))
            # Another process may sweep the folder away before it is claimed. Then we make another.
            with suppress(FileNotFoundError, BlockingIOError):
                claims.enter_context(_claimed(path))
                if path.exists():
                    break
        try:
            yield path
        finally:
            shutil.rmtree(path, ignore_errors=True)


def sweep() -> None:
    """Delete this machine's folders that no process is using. Those of other accounts are out of reach."""
    for path in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError), _claimed(path):
            shutil.rmtree(path)


@contextmanager
def _claimed(path: Path) -> Iterator[None]:
    """Lock a folder, or raise BlockingIOError. The system drops the locks of a process that dies."""
    descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)


@cache
def _watched_prefix(pid: int, parent: str) -> str:
    """How the names of this process's folders start. The first call sweeps, and starts their watcher.

    `pid` is only part of the cache's key, so that a forked process gets a watcher of its own.
    """
    sweep()
    prefix = f"{_PREFIX}{secrets.token_hex(5)}"
    watched, _held_until_exit = os.pipe()
    subprocess.run(
        ["/bin/sh", "-c", _WATCHER, "interest-tasks-watcher", f"{parent}/{prefix}"],
        stdin=watched,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd="/",
        env={"PATH": os.defpath},
        start_new_session=True,  # Out of reach of a signal to the task's whole process group.
        check=True,
    )
    os.close(watched)
    return prefix
