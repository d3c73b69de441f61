"""What the speed and scale benchmarks share: workspaces over simulated logs, and clean timings."""

import multiprocessing
import re
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil
import tomlkit

from interest_tasks import pipeline
from interest_tasks.simulate.logs import simulate
from interest_tasks.simulate.scenario import SMALL
from interest_tasks.storage.workspace import Workspace

ANY_PACE = {"all_day": False, "daily_queries": 0, "clockwork": False, "probes": False}
"""Robot settings that keep the heaviest simulated users in. The work of judging them is still done."""


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_bytes: int
    cpu_seconds: float
    read_bytes: int = 0
    """From any file, Python's own modules too."""


def workspace(folder: Path, sources: dict[str, str], **settings: object) -> Workspace:
    """Default settings, but for those given."""
    paths = {name: {"path": path} for name, path in sources.items()}
    return Workspace.create(folder, tomlkit.dumps({**settings, "sources": paths}))


def measure(work: Callable[..., object], *args: Any) -> Cost:
    """Run `work` in a new process, so that it inherits no warm cache. Imports are not timed. Linux only."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(_measure, work, args).result()


def cpu_seconds() -> float:
    """Spent by this process and by those of its children that are running, such as Spark's JVM."""
    own = psutil.Process()
    return sum(sum(process.cpu_times()[:2]) for process in (own, *own.children(recursive=True)))


def compile_once(folder: Path) -> None:
    """Fill numba's cache on disk, which a user does once after installing."""
    measure(pipeline.run, workspace(folder / "workspace", simulate(folder / "log", SMALL)))


def peak_bytes() -> int:
    """Of this process. getrusage would report the parent's peak, if that was higher."""
    [kilobytes] = re.findall(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())
    return int(kilobytes) * 1024


def _measure(work: Callable[..., object], args: tuple) -> Cost:
    start, cpu, read = time.perf_counter(), time.process_time(), _read_bytes()
    work(*args)
    seconds = time.perf_counter() - start
    return Cost(seconds, peak_bytes(), time.process_time() - cpu, _read_bytes() - read)


def _read_bytes() -> int:
    [count] = re.findall(r"rchar:\s+(\d+)", Path("/proc/self/io").read_text())
    return int(count)
