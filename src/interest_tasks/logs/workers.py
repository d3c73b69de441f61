"""Run files or days side by side: one day's queries are too small to keep several cores busy."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

from interest_tasks.workspace import Workspace

if TYPE_CHECKING:
    from interest_tasks.database import Connection

T = TypeVar("T")
R = TypeVar("R")
_MEMORY_A_WORKER = 10**9
_worker = threading.local()


def each(ws: Workspace, work: Callable[[Workspace, T], R], items: Sequence[T]) -> list[R]:
    """`work(ws, item)` for each item, in threads that share this task's memory."""
    count = max(1, min(len(items), os.cpu_count() or 1, ws.settings.task_memory // _MEMORY_A_WORKER))
    share = ws.settings.model_copy(update={"concurrent_tasks": ws.settings.concurrent_tasks * count})
    with ExitStack() as databases:

        def start() -> None:
            _worker.databases, _worker.con = databases, None

        with ThreadPoolExecutor(count, initializer=start) as pool:
            return list(pool.map(work, [replace(ws, settings=share)] * len(items), items))


@contextmanager
def database(ws: Workspace) -> Iterator["Connection"]:
    """A connection. A worker keeps its own between items, as opening one costs more than a small day does."""
    from interest_tasks.database import connect

    if not hasattr(_worker, "databases"):
        with connect(ws) as con:
            yield con
        return
    _worker.con = _worker.con or _worker.databases.enter_context(connect(ws))
    try:
        yield _worker.con
    except BaseException:
        _worker.con = None
        raise
