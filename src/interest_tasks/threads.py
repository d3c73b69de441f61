"""Work on as many cores as there is memory for, for compiled code that releases the GIL."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from itertools import pairwise
from typing import Any, TypeVar

import joblib
import numpy as np
from threadpoolctl import threadpool_limits

Item = TypeVar("Item")
Result = TypeVar("Result")

CORES: int = joblib.cpu_count()
"""Those that this process may use, which in a container is its CPU quota."""
FEW = min(CORES, 4)
"""For work whose memory must not grow with the cores."""
BYTES_A_THREAD = 250 * 10**6
"""DuckDB asks for 125 MB a thread, and gets half of a task's memory."""

_memory: ContextVar[int | None] = ContextVar("memory", default=None)

if (os.cpu_count() or 1) > CORES and "OMP_NUM_THREADS" not in os.environ:
    # Arrow, BLAS and OpenMP would start a thread for each of the host's cores. They read the variable when
    # they are loaded, and the call reaches those that already are.
    os.environ["OMP_NUM_THREADS"] = str(CORES)
    threadpool_limits(CORES)


@contextmanager
def within(memory: int) -> Iterator[None]:
    """In this block, start no more threads than fit in so many bytes."""
    outer = _memory.set(memory)
    try:
        yield
    finally:
        _memory.reset(outer)


def affordable(memory: int | None = None) -> int:
    """How many threads to use with this memory, or else with that of the enclosing `within`."""
    memory = memory or _memory.get()
    return max(1, min(CORES, memory // BYTES_A_THREAD)) if memory else CORES


def each(work: Callable[[Item], Result], items: Iterable[Item], workers: int | None = None) -> list[Result]:
    """The results in order. After a failure or Ctrl-C, no more items are started."""
    failures: list[BaseException] = []

    def unless_failed(item: Item) -> Result:
        # The pool cancels what waits only once the caller has seen the failure.
        if failures:
            raise failures[0]
        try:
            return work(item)
        except BaseException as error:
            failures.append(error)
            raise

    with ThreadPoolExecutor(workers or affordable()) as pool:
        return list(pool.map(_in_this_context(unless_failed), items))


def together(*tasks: Callable[[], Any]) -> list[Any]:
    """Each task's result."""
    return each(lambda task: task(), tasks, min(FEW, affordable()))


def stream(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """The results in order, made a few ahead of the reader."""
    ahead = min(FEW, affordable())
    with ThreadPoolExecutor(ahead) as pool:
        started: deque[Future[Result]] = deque()
        for item in items:
            started.append(pool.submit(_in_this_context(work), item))
            if len(started) > ahead:
                yield started.popleft().result()
        yield from (future.result() for future in started)


def _in_this_context(work: Callable[[Item], Result]) -> Callable[[Item], Result]:
    """A new thread starts without the caller's context variables, which hold its memory and its locks."""
    context = copy_context()
    return lambda item: context.copy().run(work, item)


def cuts(offsets: np.ndarray, size: int) -> list[tuple[int, int]]:
    """Split ragged lists into consecutive runs of about `size` values. Each run is a start and an end."""
    starts = np.searchsorted(offsets, np.arange(0, offsets[-1], size))
    return list(pairwise(np.unique(np.append(starts, len(offsets) - 1)).tolist()))
