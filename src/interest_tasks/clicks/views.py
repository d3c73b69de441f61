"""The current click model's evaluation, and its public views."""

from typing import TYPE_CHECKING

from interest_tasks.storage.workspace import Manifest, Workspace

if TYPE_CHECKING:
    from interest_tasks.storage.database import Connection

KEY = "clicks/evaluation"
SCORES_KEY = "clicks/scores"


def latest(ws: Workspace) -> Manifest | None:
    """The commit that holds `report.html`. Its facts name the current plan and give each model's measures."""
    return ws.manifest(KEY)


def attach(ws: Workspace, con: "Connection") -> None:
    from interest_tasks.storage.database import view_parquet

    if evaluation := latest(ws):
        view_parquet(con, "click_evaluation", [ws.url(evaluation, "click_evaluation.parquet")])
        run = f"clicks/runs/{evaluation.facts['plan']}/models"
        trained_by = evaluation.facts["trained_by"].items()
        files = [ws.url(ws.require(f"{run}/{model}"), f"{name}.parquet") for name, model in trained_by]
        view_parquet(con, "click_predictions", files)
    if scores := ws.manifest(SCORES_KEY):
        view_parquet(con, "click_scores", [ws.url(scores, "scores.parquet")])
