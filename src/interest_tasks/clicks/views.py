"""The click models' evaluations, and their public views."""

from typing import TYPE_CHECKING

from interest_tasks.clicks.artifacts import AD_MODEL, EVALUATION, MODEL, SCORES, Evaluation
from interest_tasks.storage import pointers, scans
from interest_tasks.storage.artifacts import Manifest
from interest_tasks.storage.workspace import Workspace

if TYPE_CHECKING:
    from interest_tasks.storage.database import Connection


def latest(ws: Workspace) -> Manifest[Evaluation] | None:
    """The current version's commit, which holds `report.html`."""
    pointer = pointers.model(ws, pointers.CLICKS)
    return ws.manifest(EVALUATION.at(pointer.version)) if pointer else None


def evaluations(ws: Workspace) -> dict[str, Manifest[Evaluation]]:
    """By version, oldest first."""
    return {m.facts.version: m for m in sorted(ws.manifests(EVALUATION), key=lambda m: m.written_at)}


def attach(ws: Workspace, con: "Connection") -> None:
    from interest_tasks.storage.database import view_parquet

    pointer = pointers.model(ws, pointers.CLICKS)
    files = {version: _files(ws, evaluation) for version, evaluation in evaluations(ws).items()}
    for view in ("click_evaluation", "click_predictions") if files else ():
        urls = {version: by_view[view] for version, by_view in files.items()}
        scans.view_select(con, f"{view}_by_version", scans.tagged("version", urls))
        if pointer and pointer.version in urls:
            view_parquet(con, view, urls[pointer.version])
    if (live := latest(ws)) and live.facts.ads:
        fit = ws.require(AD_MODEL.at(live.facts.plan))
        names = [row.model for row in live.facts.ads.models]
        view_parquet(con, "ad_evaluation", [ws.url(live, "ad_evaluation.parquet")])
        view_parquet(con, "ad_predictions", [ws.url(fit, f"{name}.parquet") for name in names])
    if scores := ws.manifest(SCORES):
        view_parquet(con, "click_scores", [ws.url(scores, "scores.parquet")])
        if scores.facts.impressions is not None:
            view_parquet(con, "ad_scores", [ws.url(scores, "ad_scores.parquet")])


def _files(ws: Workspace, evaluation: Manifest[Evaluation]) -> dict[str, list[str]]:
    """One version's files, by view."""
    fits, trained_by = MODEL.at(evaluation.facts.plan), evaluation.facts.trained_by
    predictions = [ws.url(ws.require(fits.at(fit)), f"{name}.parquet") for name, fit in trained_by.items()]
    return {
        "click_evaluation": [ws.url(evaluation, "click_evaluation.parquet")],
        "click_predictions": predictions,
    }
