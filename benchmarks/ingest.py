"""From log files to sessions: the same rows over few days and over many. Times are CPU seconds."""

import argparse
import tempfile
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

from benchmarks import harness
from interest_tasks.sessions import filter_bots, sessionize  # noqa: F401  # So that no import is timed.
from interest_tasks.sessions.refresh import refresh
from interest_tasks.simulate.logs import simulate
from interest_tasks.simulate.scenario import BENCHMARK, Scenario
from interest_tasks.storage.database import connect


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--searches", type=int, default=BENCHMARK.searches)
    parser.add_argument("--days", type=int, nargs="+", default=[30, 300])
    parser.add_argument("--sources", nargs="+", default=["searches", "impressions"])
    options = parser.parse_args()
    print(
        "| Days | First load | Nothing new | One more day | Bytes, against Parquet |\n|---|---|---|---|---|"
    )
    for days in options.days:
        scenario = replace(BENCHMARK, searches=options.searches, days=days)
        with tempfile.TemporaryDirectory() as scratch:
            print(
                _row(Path(scratch), scenario, options.sources, options.searches // min(options.days)),
                flush=True,
            )


def _row(folder: Path, scenario: Scenario, names: list[str], one_day: int) -> str:
    """The day that is added has `one_day` searches, whatever the length of the log."""
    paths = simulate(folder / "logs", scenario, daily=True)
    ws = harness.workspace(folder / "workspace", {name: paths[name] for name in names})
    costs = [harness.measure(refresh, ws) for _ in range(2)]
    with connect() as con:
        for name in names:
            con.read_csv(paths[name]).to_parquet(str(folder / f"{name}.parquet"))
    size = _bytes(folder / "workspace") / sum((folder / f"{name}.parquet").stat().st_size for name in names)

    start = scenario.start + timedelta(scenario.days)
    simulate(folder / "next", replace(scenario, searches=one_day, days=1, start=start), daily=True)
    for name in names:
        for path in (folder / "next" / name).iterdir():
            path.rename(folder / "logs" / name / path.name)
    costs.append(harness.measure(refresh, ws))
    return f"| {scenario.days} | {' | '.join(f'{cost.cpu_seconds:.2f}' for cost in costs)} | {size:.2f} |"


def _bytes(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


if __name__ == "__main__":
    main()
