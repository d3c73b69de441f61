"""The whole job on 100 million searches from a million users, beside the same job on 5 million.

The large log has a user with a million searches and a session with 10,000 terms. Prints a Markdown table,
and fails if a run passes the memory limit, or the large one takes over 1.5 times as long a search.
With --events, the one log is a shop's, with 50 million events beside 10 million searches.
"""

import argparse
import logging
import sys
import tempfile
import time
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
BUSY_SHOP = Scenario(
    searches=10_000_000, events=50_000_000, users=2_000_000, days=60, vocabulary=200_000, shop=True
)
STEPS: dict[str, Callable[[Workspace], object]] = {
    "Ingest": refresh,
    "Build": pipeline.build,
    "Assign": pipeline.assign,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", action="store_true", help="run the shop's log, and judge only memory")
    parser.add_argument("--shrink", type=int, default=1, help="divide the logs' sizes by this, for a trial")
    parser.add_argument("--memory", type=float, default=12, help="memory_limit in gigabytes (default 12)")
    parser.add_argument("--format", choices=("csv", "parquet"), default="parquet", help="of the daily files")
    parser.add_argument("--scratch", help="a folder with about 60 GB free (default: the temporary folder)")
    parser.add_argument("--logs", type=Path, help="keep the simulated logs here, and reuse them if they are")
    options = parser.parse_args()

    columns = [
        "Searches",
        "Events",
        "Users",
        *STEPS,
        "Total",
        "Per search",
        "CPU per search",
        "Peak memory",
        "Workspace",
    ]
    print(f"| {' | '.join(columns)} |\n{'|---' * len(columns)}|", flush=True)
    logs = {"shop": BUSY_SHOP} if options.events else {"small": BENCHMARK, "large": SCALE}
    with tempfile.TemporaryDirectory(prefix="interest-tasks-bench-", dir=options.scratch) as scratch:
        harness.compile_once(Path(scratch, "warm-up"))
        costs = [
            _run(Path(scratch, name), _shrunk(log, options.shrink), options) for name, log in logs.items()
        ]
    slowdown, peak = costs[-1].seconds / costs[0].seconds, max(cost.peak_bytes for cost in costs) / 1e9
    print(f"\nPeak memory: {peak:.2f} GB (limit: {options.memory:g} GB).")
    if not options.events:
        print(f"Time per search: {slowdown:.2f} times the small log's (target: at most {MOST_SLOWDOWN}).")
    sys.exit(0 if slowdown <= MOST_SLOWDOWN and peak <= options.memory else "A target was missed.")


def _shrunk(scenario: Scenario, by: int) -> Scenario:
    sizes = {name: getattr(scenario, name) // by for name in ("searches", "events", "users", "giant_user")}
    return replace(scenario, **sizes)


def _run(folder: Path, scenario: Scenario, options: argparse.Namespace) -> harness.Cost:
    """Print a log's row, and return its time per search and peak memory."""
    log = options.logs / folder.name if options.logs else folder / "log"
    if not log.exists():
        simulate(log, scenario, format=options.format, daily=True)
    sources = {name: f"{log}/{name}/*" for name in ("searches", "impressions")}
    sources["ads"] = f"{log}/ads.{options.format}"
    if scenario.events:
        sources["events"] = f"{log}/events/*"
        sources |= {name: f"{log}/{name}.{options.format}" for name in ("items", "identities")}
    limit = f"{options.memory * 1000:.0f}MB"
    ws = harness.workspace(folder / "workspace", sources, memory_limit=limit, robots=harness.ANY_PACE)
    costs = [harness.measure(_logged, name, ws) for name in STEPS]
    searches = scenario.searches + scenario.giant_user
    seconds, peak = sum(cost.seconds for cost in costs), max(cost.peak_bytes for cost in costs)
    cpu = sum(cost.cpu_seconds for cost in costs)
    cells = [
        f"{searches:,}",
        f"{scenario.events:,}",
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
    """A run this long shows its progress on standard error, with the peak memory and CPU time so far."""

    def add_cost(record: logging.LogRecord) -> bool:
        record.cost = f"{harness.peak_bytes() / 1e9:.2f} GB {time.process_time():.0f} s"
        return True

    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(cost)s %(message)s")
    logging.root.handlers[0].addFilter(add_cost)
    STEPS[step](ws)


if __name__ == "__main__":
    main()
