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
    cores = os.cpu_count() or 1
    count = max(1, min(len(items), cores, ws.settings.task_memory // _MEMORY_A_WORKER))
    share = ws.settings.model_copy(update={"concurrent_tasks": ws.settings.concurrent_tasks * count})
    # With items to spare, DuckDB's own threads would only compete with the other workers.
    threads = max(1, cores // count) if len(items) >= 4 * count else cores
    with ExitStack() as databases:

        def start() -> None:
            _worker.databases, _worker.threads, _worker.con = databases, threads, None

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
    if _worker.con is None:
        _worker.con = _worker.databases.enter_context(connect(ws))
        _worker.con.execute(f"SET threads = {_worker.threads}")
    try:
        yield _worker.con
    except BaseException:
        _worker.con = None
        raise
