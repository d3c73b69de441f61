"""Work on all cores, for compiled code that releases the GIL."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np

Item = TypeVar("Item")
Result = TypeVar("Result")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
FEW = min(CORES, 4)
"""For work whose memory must not grow with the cores."""


def each(work: Callable[[Item], Result], items: Iterable[Item], workers: int = CORES) -> list[Result]:
    """The results in order. After a failure or Ctrl-C, no more items are started."""
    with ThreadPoolExecutor(workers) as pool:
        return list(pool.map(_in_this_context(work), items))


def together(*tasks: Callable[[], Any]) -> list[Any]:
    """Each task's result."""
    return each(lambda task: task(), tasks, FEW)


def stream(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """The results in order, made a few ahead of the reader."""
    with ThreadPoolExecutor(FEW) as pool:
        started: deque[Future[Result]] = deque()
        for item in items:
            started.append(pool.submit(_in_this_context(work), item))
            if len(started) > FEW:
                yield started.popleft().result()
        yield from (future.result() for future in started)


def _in_this_context(work: Callable[[Item], Result]) -> Callable[[Item], Result]:
    """A new thread starts without the caller's context variables, which say what locks it holds."""
    context = copy_context()
    return lambda item: context.copy().run(work, item)


def cuts(offsets: np.ndarray, size: int) -> list[tuple[int, int]]:
    """Split ragged lists into consecutive runs of about `size` values. Each run is a start and an end."""
    starts = np.searchsorted(offsets, np.arange(0, offsets[-1], size))
    return list(pairwise(np.unique(np.append(starts, len(offsets) - 1)).tolist()))
