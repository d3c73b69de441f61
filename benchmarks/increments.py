"""What one more day and one more label cost. Times are CPU seconds, each in a new process. Linux only."""

import argparse
import shutil
import tempfile
import time
from dataclasses import replace
from datetime import date
from pathlib import Path

import interest_tasks as it
from benchmarks import harness
from interest_tasks import Change, pipeline
from interest_tasks.sessions.refresh import refresh
from interest_tasks.simulate.logs import simulate
from interest_tasks.simulate.scenario import BENCHMARK
from interest_tasks.storage.workspace import Workspace

START = date(2026, 1, 16)
"""Both added days then fall in mid-month, where the month's index costs what it does on average."""
BRIEFS = (Change("add", "two wheels", ("bike", "motorcycle")), Change("add", "people planning a wedding"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=("day", "label"))
    parser.add_argument("--a-day", type=int, default=20_000, help="searches, for `day`")
    parser.add_argument("--days", type=int, nargs="+", default=[30, 90, 300], help="for `day`")
    parser.add_argument("--searches", type=int, default=BENCHMARK.searches, help="for `label`")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        harness.compile_once(Path(scratch, "warm-up"))
        if options.what == "day":
            one_more_day(Path(scratch), options.a_day, sorted(options.days))
        else:
            one_more_label(Path(scratch), options.searches)


def one_more_day(folder: Path, a_day: int, lengths: list[int]) -> None:
    """One log grows under one model. The day's assignment is timed, and `benchmarks.ingest` times its loading."""
    days = lengths[-1] + 1
    scenario = replace(
        BENCHMARK, searches=a_day * days, users=a_day // 4, days=days, start=START, robots=False
    )
    sources = simulate(folder / "log", scenario, format="parquet", daily=True)
    waiting = {name: shutil.move(folder / "log" / name, folder) for name in ("searches", "impressions")}
    ws = harness.workspace(folder / "workspace", sources, robots=harness.ANY_PACE)

    def load(count: int) -> None:
        for name, source in waiting.items():
            (folder / "log" / name).mkdir(exist_ok=True)
            for path in sorted(Path(source).iterdir())[:count]:
                if not (target := folder / "log" / name / path.name).exists():
                    target.hardlink_to(path)
        refresh(ws)

    print("| Days | Active on the day | One more day | Ratio | MB read |\n|---|---|---|---|---|")
    costs: list[harness.Cost] = []
    for length in lengths:
        load(length)
        (pipeline.assign if costs else pipeline.run)(ws, force=True)
        load(length + 1)
        costs.append(cost := harness.measure(pipeline.assign, ws))
        [active] = it.sql(ws, _ACTIVE)[0].to_pylist()
        figures = f"{cost.cpu_seconds:.1f} | {cost.cpu_seconds / costs[0].cpu_seconds:.2f}"
        print(
            f"| {length} | {active / scenario.users:.0%} | {figures} | {cost.read_bytes / 1e6:.0f} |",
            flush=True,
        )


_ACTIVE = "SELECT count(DISTINCT user_id) FROM searches WHERE ts::DATE = (SELECT max(ts)::DATE FROM searches)"


def one_more_label(folder: Path, searches: int) -> None:
    users = BENCHMARK.users * searches // BENCHMARK.searches
    sources = simulate(folder / "log", replace(BENCHMARK, searches=searches, users=users), daily=True)
    ws = harness.workspace(folder / "workspace", sources)
    full = harness.measure(pipeline.run, ws).cpu_seconds
    print(
        f"| Work | CPU seconds | Share of a full run |\n|---|---|---|\n| A full run | {full:.1f} | |",
        flush=True,
    )
    harness.measure(_previews, ws)
    first = it.sql(ws, "SELECT label FROM labels ORDER BY rank")[0][0].as_py()
    for change in (BRIEFS[0], Change("drop", first)):
        cost = harness.measure(it.curate, ws, change).cpu_seconds
        print(
            f"| `labels {change.action}`, previewed and published | {cost:.1f} | {cost / full:.0%} |",
            flush=True,
        )


def _previews(ws: Workspace) -> None:
    """As on the page, which keeps what the first one has read."""
    for name, change in zip(("The first preview", "The next"), BRIEFS, strict=True):
        start = time.process_time()
        it.preview(ws, change)
        print(f"| {name} | {time.process_time() - start:.1f} | |", flush=True)


if __name__ == "__main__":
    main()
