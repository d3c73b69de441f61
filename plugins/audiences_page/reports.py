"""The evaluation and click reports, data health, and where each DAG's run leads."""

from datetime import timedelta
from typing import Literal

from fastapi import APIRouter, HTTPException, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from interest_tasks.clicks import views as clicks
from interest_tasks.sessions.health import day_health
from interest_tasks.storage import pointers
from interest_tasks.storage.workspace import Manifest, Workspace

from .pages import HEADERS, PageDep

router = APIRouter()

Report = Literal["evaluation", "clicks"]
_AFTER_A_RUN_OF = {
    "ingest_logs": "/health",
    "build_interests": "/reports/evaluation",
    "train_click_model": "/reports/clicks",
    "export_audiences": "/saved",
}


@router.get("/reports/{report}")
def frame(page: PageDep, report: Report) -> Response:
    return page.render("reports.html", report=report, exists=_manifest(page.ws, report) is not None)


@router.get("/reports/{report}/report.html")
def document(page: PageDep, report: Report) -> Response:
    manifest = _manifest(page.ws, report)
    if manifest is None:
        raise HTTPException(404, "That report has not been made yet.")
    # It comes from the workspace, where more people can write than may run scripts in Airflow.
    policy = f"{HEADERS['Content-Security-Policy']}; sandbox allow-same-origin"
    return HTMLResponse(
        page.ws.read(f"{manifest.folder}/report.html"), 200, HEADERS | {"Content-Security-Policy": policy}
    )


@router.get("/health")
def health(page: PageDep) -> Response:
    stored = {day.day: day for day in day_health(page.ws)}
    span = range((max(stored) - min(stored)).days + 1) if stored else ()
    days = {day: stored.get(day) for day in (max(stored) - timedelta(n) for n in span)}
    return page.render("health.html", days=days, stored=list(stored.values()))


@router.get("/runs/{dag_id}")
def from_a_run(page: PageDep, dag_id: str) -> Response:
    return RedirectResponse(page.url(_AFTER_A_RUN_OF.get(dag_id, "/")))


def _manifest(ws: Workspace, report: Report) -> Manifest | None:
    if report == "clicks":
        return clicks.latest(ws)
    pointer = pointers.model(ws)
    return ws.manifest(f"models/{pointer.version}/evaluate") if pointer else None
