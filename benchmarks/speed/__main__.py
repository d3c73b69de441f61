"""Time our stages beside the usual stack on one simulated log, and check that their results agree.

Needs the `bench` extra, and Java for Spark. Prints a table of CPU seconds, and fails if any results disagree.
"""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from benchmarks import harness
from benchmarks.speed import classifier, pairs, row, runs, themes
from interest_tasks.simulate.logs import simulate
from interest_tasks.simulate.scenario import BENCHMARK, Scenario
from interest_tasks.threads import CORES

STEPS = ("pairs", "themes", "classifier", "runs")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    for name in ("searches", "users", "days", "vocabulary", "seed"):
        parser.add_argument(f"--{name}", type=int, default=getattr(BENCHMARK, name), help="of the log")
    parser.add_argument("--format", choices=("csv", "parquet"), default="csv", help="of the daily files")
    parser.add_argument("--memory", type=int, default=12, help="gigabytes, for us and for Spark")
    parser.add_argument("--theme-share", type=float, default=1, help="time SciPy on this share of users")
    parser.add_argument(
        "--label-share", type=float, default=1, help="time scikit-learn on this share of labels"
    )
    parser.add_argument("--until", choices=STEPS, default="runs", help="the last comparison to make")
    options = parser.parse_args()

    # The peers have no robot filter, so the log has no robots. Ours looks for them all the same.
    days = options.days + 1
    sizes = {name: getattr(options, name) for name in ("users", "vocabulary", "seed")}
    scenario = replace(
        BENCHMARK, searches=options.searches * days // options.days, days=days, robots=False, **sizes
    )
    print(f"{options.searches:,} searches, {options.users:,} users, {options.format} files, {CORES} cores\n")
    print(row.HEADER, flush=True)
    agree = True
    with tempfile.TemporaryDirectory(prefix="interest-tasks-bench-") as scratch:
        for found in _rows(Path(scratch), scenario, options):
            print(found, flush=True)
            agree &= found.agree
    sys.exit(0 if agree else "Results disagree, so the times prove nothing.")


def _rows(folder: Path, scenario: Scenario, options: argparse.Namespace) -> Iterator[row.Row]:
    sources = simulate(folder / "log", scenario, format=options.format, daily=True)
    last_day = runs.set_last_day_aside(folder / "log", scenario.users)
    memory = f"{options.memory}GB"
    harness.compile_once(folder / "warm-up")
    # The peers do not fold keystrokes, and in millions of searches a few look like them by chance.
    settings = {"memory_limit": memory, "robots": harness.ANY_PACE, "sessions": {"fold_keystrokes": False}}
    ws = harness.workspace(folder / "stages", {"searches": sources["searches"]}, **settings)

    counted, streamed = pairs.compare(ws, sources["searches"], folder / "peers", options.memory)
    yield from (counted, streamed)
    if options.until == "pairs":
        return
    clustered, stage = themes.compare(ws, options.theme_share)
    yield from (clustered, stage)
    if options.until == "themes":
        return
    usual, fastest = classifier.compare(ws, options.label_share)
    yield from (usual, fastest)
    three = (counted, clustered, usual)
    sums = sum(one.ours for one in three), sum(one.theirs for one in three)
    yield row.Row("Those three stages", "Together", *sums, 10, all(one.agree for one in three), "as above")
    if options.until == "runs":
        whole = harness.workspace(folder / "runs", sources, **settings)
        yield from runs.compare(whole, [counted, clustered, usual], last_day)


if __name__ == "__main__":
    main()
