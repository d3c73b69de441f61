"""Run files or days side by side: one day's queries are too small to keep several cores busy."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import TypeVar

from interest_tasks.workspace import Workspace

T = TypeVar("T")
R = TypeVar("R")
_MEMORY_A_WORKER = 10**9


def each(ws: Workspace, work: Callable[[Workspace, T], R], items: Sequence[T]) -> list[R]:
    """`work(ws, item)` for each item, in threads that share this task's memory."""
    count = max(1, min(len(items), os.cpu_count() or 1, ws.settings.task_memory // _MEMORY_A_WORKER))
    share = ws.settings.model_copy(update={"concurrent_tasks": ws.settings.concurrent_tasks * count})
    if count == 1:
        return [work(ws, item) for item in items]
    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(work, [replace(ws, settings=share)] * len(items), items))
