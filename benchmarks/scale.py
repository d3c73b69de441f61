"""The whole job on 100 million searches from a million users, beside the same job on 5 million.

The large log has a user with a million searches and a session with 10,000 terms. Prints a Markdown table,
and fails if a run passes the memory limit, or the large one takes over 1.5 times as long a search.
"""

import argparse
import logging
import sys
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from benchmarks import harness
from interest_tasks import pipeline
from interest_tasks.sessions.refresh import refresh
from interest_tasks.simulate.logs import simulate
from interest_tasks.simulate.scenario import BENCHMARK, SCALE, Scenario
from interest_tasks.storage.workspace import Workspace

MOST_SLOWDOWN = 1.5
STEPS: dict[str, Callable[[Workspace], object]] = {
    "Ingest": refresh,
    "Build": pipeline.build,
    "Assign": pipeline.assign,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shrink", type=int, default=1, help="divide both logs' sizes by this, for a trial")
    parser.add_argument("--memory", type=int, default=12, help="memory_limit in gigabytes (default 12)")
    parser.add_argument("--format", choices=("csv", "parquet"), default="parquet", help="of the daily files")
    parser.add_argument("--scratch", help="a folder with about 60 GB free (default: the temporary folder)")
    parser.add_argument("--logs", type=Path, help="keep the simulated logs here, and reuse them if they are")
    options = parser.parse_args()

    columns = [
        "Searches",
        "Users",
        *STEPS,
        "Total",
        "Per search",
        "CPU per search",
        "Peak memory",
        "Workspace",
    ]
    print(f"| {' | '.join(columns)} |\n{'|---' * len(columns)}|", flush=True)
    with tempfile.TemporaryDirectory(prefix="interest-tasks-bench-", dir=options.scratch) as scratch:
        harness.compile_once(Path(scratch, "warm-up"))
        small, large = (
            _run(Path(scratch, name), _shrunk(scenario, options.shrink), options)
            for name, scenario in (("small", BENCHMARK), ("large", SCALE))
        )
    slowdown, peak = large.seconds / small.seconds, max(small.peak_bytes, large.peak_bytes) / 1e9
    print(f"\nTime per search: {slowdown:.2f} times the small log's (target: at most {MOST_SLOWDOWN}).")
    print(f"Peak memory: {peak:.1f} GB (limit: {options.memory} GB).")
    sys.exit(0 if slowdown <= MOST_SLOWDOWN and peak <= options.memory else "A target was missed.")


def _shrunk(scenario: Scenario, by: int) -> Scenario:
    sizes = {name: getattr(scenario, name) // by for name in ("searches", "users", "giant_user")}
    return replace(scenario, **sizes)


def _run(folder: Path, scenario: Scenario, options: argparse.Namespace) -> harness.Cost:
    """Print a log's row, and return its time per search and peak memory."""
    log = options.logs / folder.name if options.logs else folder / "log"
    if not log.exists():
        simulate(log, scenario, format=options.format, daily=True)
    sources = {name: f"{log}/{name}/*" for name in ("searches", "impressions")}
    sources["ads"] = f"{log}/ads.{options.format}"
    ws = harness.workspace(
        folder / "workspace", sources, memory_limit=f"{options.memory}GB", robots=harness.ANY_PACE
    )
    costs = [harness.measure(_logged, name, ws) for name in STEPS]
    searches = scenario.searches + scenario.giant_user
    seconds, peak = sum(cost.seconds for cost in costs), max(cost.peak_bytes for cost in costs)
    cpu = sum(cost.cpu_seconds for cost in costs)
    cells = [
        f"{searches:,}",
        f"{scenario.users:,}",
        *(f"{cost.seconds:,.0f} s, {cost.peak_bytes / 1e9:.1f} GB" for cost in costs),
        f"{seconds:,.0f} s",
        f"{seconds / searches * 1e6:.1f} µs",
        f"{cpu / searches * 1e6:.1f} µs",
        f"{peak / 1e9:.1f} GB",
        f"{ws.fs.du(ws.root) / 1e9:.1f} GB",
    ]
    print(f"| {' | '.join(cells)} |", flush=True)
    return harness.Cost(seconds / searches, peak, cpu / searches)


def _logged(step: str, ws: Workspace) -> None:
    """A run this long shows its progress, on standard error."""
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    STEPS[step](ws)


if __name__ == "__main__":
    main()
