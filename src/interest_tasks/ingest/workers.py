"""Share a task's memory and cores between files or batches of days."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import date
from typing import TYPE_CHECKING

from interest_tasks import threads
from interest_tasks.storage.workspace import Workspace
from interest_tasks.threads import Item, Result

if TYPE_CHECKING:
    from interest_tasks.storage.database import Connection

BYTES_A_ROW = 1000
"""The memory that sessionizing takes."""
_MEMORY_A_WORKER = 10**9
_worker = threading.local()


def batches(ws: Workspace, rows: Mapping[date, int]) -> list[list[date]]:
    """Days in order, in batches that fit in a worker's memory. A day with too many rows is a batch alone.

    A query costs milliseconds before it reads a row, so small days share one.
    """
    most, size = min(ws.settings.task_memory, _MEMORY_A_WORKER) // BYTES_A_ROW, 0
    found: list[list[date]] = []
    for day in sorted(rows):
        if not found or size + rows[day] > most:
            found.append([])
            size = 0
        found[-1].append(day)
        size += rows[day]
    return found


def each(ws: Workspace, work: Callable[[Workspace, Item], Result], items: Sequence[Item]) -> list[Result]:
    """`threads.each`, in which every worker gets its share of the memory and keeps one `database`."""
    count = max(1, min(len(items), threads.CORES, ws.settings.task_memory // _MEMORY_A_WORKER))
    share = ws.settings.model_copy(update={"concurrent_tasks": ws.settings.concurrent_tasks * count})
    # With items to spare, DuckDB's own threads would only compete with the other workers.
    cores = threads.CORES // count if len(items) >= 4 * count else threads.CORES
    cores = min(cores, threads.affordable(share.task_memory))
    with ExitStack() as databases:

        def run(item: Item) -> Result:
            _worker.databases, _worker.cores = databases, cores
            return work(replace(ws, settings=share), item)

        return threads.each(run, items, count)


@contextmanager
def database(ws: Workspace, macros: bool = True) -> Iterator["Connection"]:
    """A connection. A worker keeps its own between items, as opening one costs more than a small day does."""
    if not hasattr(_worker, "databases"):
        with connect(ws, macros) as con:
            yield con
        return
    if getattr(_worker, "con", None) is None:
        _worker.con = _worker.databases.enter_context(connect(ws, macros))
        _worker.con.execute(f"SET threads = {_worker.cores}")
    try:
        yield _worker.con
    except BaseException:
        _worker.con = None
        raise


@contextmanager
def connect(ws: Workspace, macros: bool = True) -> Iterator["Connection"]:
    """A new connection, with the `macros` of `values`. They take as long to make as it does."""
    from interest_tasks.ingest.fields import values
    from interest_tasks.storage import database as storage

    with storage.connect(ws) as con:
        if macros:
            values.attach(con)
        yield con
