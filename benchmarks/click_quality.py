"""The default click model against the paper's, on a folder of logs or on a simulated one.

    python -m benchmarks.click_quality [FOLDER] [--holdout-days 15] [--models all] [--seed N]

FOLDER holds files or folders whose names start with searches, impressions, clicks, ads and categories.
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

from benchmarks.harness import workspace
from interest_tasks.clicks.artifacts import EVALUATION, Evaluation
from interest_tasks.clicks.plan import model_names
from interest_tasks.pipeline import train_click_model
from interest_tasks.sessions.refresh import refresh
from interest_tasks.simulate.logs import simulate
from interest_tasks.simulate.scenario import DEMO
from interest_tasks.storage.workspace import Workspace

SOURCES = ("searches", "impressions", "clicks", "ads", "categories")


def show(facts: Evaluation) -> None:
    print(f"{'model':12} log loss    AUC     F1  predicted/actual")
    for row in facts.models:
        ratio = row.predicted_clicks / row.actual_clicks
        print(f"{row.model:12} {row.log_loss:8.4f} {row.auc:6.4f} {row.f1:6.3f} {ratio:9.3f}")
    ours = next(row for row in facts.models if row.model == "boosted")
    rival = next(row for row in facts.models if row.model != "boosted")
    saving = 1 - ours.log_loss / rival.log_loss
    print(f"\nLog loss: {saving:.1%} below {rival.model}'s (target: above 0%, and 25% on web2006)")
    print(f"AUC: {ours.auc:.4f} (target on web2006: 0.935)")
    print(f"Predicted clicks: {ours.predicted_clicks / ours.actual_clicks - 1:+.1%} (target: within 5%)")


def loaded(scratch: Path, folder: Path | None, seed: int, holdout_days: int) -> Workspace:
    """A workspace with the folder's log, or with the demo's if there is none."""
    if folder:
        sources = {name: str(path.resolve()) for name in SOURCES for path in folder.glob(f"{name}*")}
    else:
        sources = simulate(scratch / "log", replace(DEMO, seed=seed), format="parquet")
    ws = workspace(scratch / "workspace", sources, holdout_days=holdout_days)
    refresh(ws)
    return ws


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--holdout-days", type=int, default=15)
    parser.add_argument("--models", default="all")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        ws = loaded(Path(scratch), args.folder, args.seed, args.holdout_days)
        version = train_click_model(ws, model_names(f"default,{args.models}")).version
        show(ws.require(EVALUATION.at(version)).facts)


if __name__ == "__main__":
    main()
