"""Time and peak memory of each stage of click training, each in its own process, as under Airflow.

python -m benchmarks.click_scale [--searches 10000000] [--memory-gb 8]
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

from benchmarks.click_quality import show
from benchmarks.harness import measure, workspace
from interest_tasks.clicks import evaluate, plan, train
from interest_tasks.clicks.ads import count_ads, train_ads
from interest_tasks.clicks.features import context, features
from interest_tasks.sessions.refresh import refresh
from interest_tasks.simulate.logs import simulate
from interest_tasks.simulate.scenario import BENCHMARK


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--searches", type=int, default=10_000_000)
    parser.add_argument("--memory-gb", type=float, default=8)
    args = parser.parse_args()
    scenario = replace(BENCHMARK, searches=args.searches, users=args.searches // 100)
    with tempfile.TemporaryDirectory() as scratch:
        sources = simulate(Path(scratch, "log"), scenario, format="parquet", daily=True)
        ws = workspace(Path(scratch, "workspace"), sources, memory_limit=f"{args.memory_gb}GB")
        measure(refresh, ws)
        planned, models = plan.plan_clicks(ws), list(plan.DEFAULT_MODELS)
        stages: dict[str, tuple[Any, list[tuple]]] = {
            "context": (context.context, [()]),
            "features": (features.features, [(shard,) for shard in range(planned.shards)]),
            **{f"train {model}": (train.train, [(model,)]) for model in models},
            "count_ads": (count_ads.count_ads, [()]),
            "train_ads": (train_ads.train_ads, [()]),
            "evaluate": (evaluate.evaluate, [(models,)]),
        }
        print(f"{planned.log.searches:,} searches in {planned.shards} shard(s)")
        seconds, peak = 0.0, 0
        for name, (stage, tasks) in stages.items():
            costs = [measure(stage, ws, planned.name, *task) for task in tasks]
            took, used = sum(cost.seconds for cost in costs), max(cost.peak_bytes for cost in costs)
            print(f"{name:14} {took:7.1f} s {used / 1e9:6.2f} GB", flush=True)
            seconds, peak = seconds + took, max(peak, used)
        limit = ws.settings.task_memory / 1e9
        print(f"{'all':14} {seconds:7.1f} s {peak / 1e9:6.2f} GB (target: a task's {limit:.2f} GB)\n")
        show(evaluate.evaluate(ws, planned.name, models).facts)


if __name__ == "__main__":
    main()
