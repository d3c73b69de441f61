"""The click models' evaluations, and their public views."""

from typing import TYPE_CHECKING

from interest_tasks.storage import pointers
from interest_tasks.storage.pointers import CLICKS
from interest_tasks.storage.scans import literal, view_select
from interest_tasks.storage.workspace import Manifest, Workspace

if TYPE_CHECKING:
    from interest_tasks.storage.database import Connection

SCORES_KEY = "clicks/scores"


def latest(ws: Workspace) -> Manifest | None:
    """The current version's commit with `report.html`. Its facts name the plan and give each model's measures."""
    pointer = pointers.model(ws, CLICKS)
    return CLICKS.evaluation(ws, pointer.version) if pointer else None


def attach(ws: Workspace, con: "Connection") -> None:
    from interest_tasks.storage.database import view_parquet

    pointer = pointers.model(ws, CLICKS)
    files = {version: _files(ws, evaluation) for version, evaluation in CLICKS.evaluations(ws).items()}
    for view in ("click_evaluation", "click_predictions") if files else ():
        selects = (
            f"SELECT {literal(version)} AS version, * FROM "
            f"read_parquet([{', '.join(map(literal, urls[view]))}], hive_partitioning = false)"
            for version, urls in files.items()
        )
        view_select(con, f"{view}_by_version", " UNION ALL BY NAME ".join(selects))
        if pointer and pointer.version in files:
            view_parquet(con, view, files[pointer.version][view])
    if scores := ws.manifest(SCORES_KEY):
        view_parquet(con, "click_scores", [ws.url(scores, "scores.parquet")])


def _files(ws: Workspace, evaluation: Manifest) -> dict[str, list[str]]:
    """One version's files, by view."""
    run, trained_by = f"clicks/runs/{evaluation.facts['plan']}/models", evaluation.facts["trained_by"]
    return {
        "click_evaluation": [ws.url(evaluation, "click_evaluation.parquet")],
        "click_predictions": [
            ws.url(ws.require(f"{run}/{model}"), f"{name}.parquet") for name, model in trained_by.items()
        ],
    }
