"""From log files to sessions: a first load, a run with nothing new, and one more day.

python -m benchmarks.ingest [--one-file] [--searches-only]
"""

import sys
import tempfile
import time
from pathlib import Path

from benchmarks import harness
from interest_tasks.sessions.health import day_health
from interest_tasks.sessions.refresh import refresh
from interest_tasks.simulate.logs import simulate
from interest_tasks.simulate.scenario import BENCHMARK
from interest_tasks.storage.workspace import Workspace


def timed(name: str, ws: Workspace) -> None:
    wall, cpu = time.perf_counter(), time.process_time()
    refresh(ws)
    print(f"{name:14}{time.perf_counter() - wall:7.2f} s{time.process_time() - cpu:7.2f} CPU s")


def main(folder: Path, one_file: bool, searches_only: bool) -> None:
    paths = simulate(folder / "logs", BENCHMARK, daily=not one_file)
    names = ["searches"] if searches_only else list(paths)
    ws = harness.workspace(folder / "workspace", {name: paths[name] for name in names})
    last_day = (
        [] if one_file else [max((folder / "logs" / name).iterdir()) for name in ("searches", "impressions")]
    )
    for path in last_day:
        path.rename(f"{path}.part")
    timed("First load", ws)
    timed("Nothing new", ws)
    for path in last_day:
        Path(f"{path}.part").rename(path)
    if last_day:
        timed("One more day", ws)
    days = day_health(ws)
    searches, impressions = sum(day.searches for day in days), sum(day.impressions for day in days)
    print(f"{searches:,} searches, {impressions:,} impressions, {len(days)} days")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), "--one-file" in sys.argv, "--searches-only" in sys.argv)
