"""The evaluation and click reports, data health, and where each DAG's run leads."""

from datetime import timedelta
from typing import Annotated, Literal

from airflow.models.xcom import XComModel
from airflow.utils.session import create_session
from fastapi import APIRouter, HTTPException, Query, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from interest_tasks.ingest.files import left_out
from interest_tasks.sessions.day_counts import day_counts
from interest_tasks.storage import pointers
from interest_tasks.storage.workspace import Workspace

from .pages import HEADERS, PageDep

router = APIRouter()

Report = Literal["evaluation", "clicks"]
Version = Annotated[str | None, Query(pattern=r"^[\w-]{1,64}$")]
_KINDS = {"evaluation": pointers.INTERESTS, "clicks": pointers.CLICKS}
_REPORT_OF_A_RUN = {
    "build_interests": ("evaluation", "plan", "name"),
    "train_click_model": ("clicks", "evaluate", "version"),
}
"""The report that a DAG makes, and the task and XCom key that name a run's version."""
_AFTER_A_RUN_OF = {"ingest_logs": "/health", "export_audiences": "/saved"}


@router.get("/reports/{report}")
def frame(page: PageDep, report: Report, version: Version = None) -> Response:
    live = _live_version(page.ws, report)
    stored = list(_KINDS[report].evaluations(page.ws))[::-1]
    return page.render("reports.html", report=report, version=version or live, live=live, stored=stored)


@router.get("/reports/{report}/report.html")
def document(page: PageDep, report: Report, version: Version = None) -> Response:
    version = version or _live_version(page.ws, report)
    manifest = _KINDS[report].evaluation(page.ws, version) if version else None
    if manifest is None:
        raise HTTPException(404, "That report has not been made yet.")
    # It comes from the workspace, where more people can write than may run scripts in Airflow.
    policy = f"{HEADERS['Content-Security-Policy']}; sandbox allow-same-origin"
    return HTMLResponse(
        page.ws.read(f"{manifest.folder}/report.html"), 200, HEADERS | {"Content-Security-Policy": policy}
    )


@router.get("/health")
def health(page: PageDep) -> Response:
    stored = {day.day: day for day in day_counts(page.ws)}
    span = range((max(stored) - min(stored)).days + 1) if stored else ()
    days = {day: stored.get(day) for day in (max(stored) - timedelta(n) for n in span)}
    missing = {"failed": left_out.failed_files(page.ws), "rejected": left_out.rejected(page.ws)}
    return page.render("health.html", days=days, stored=list(stored.values()), **missing)


@router.get("/runs/{dag_id}")
def from_a_run(page: PageDep, dag_id: str, run_id: str = "") -> Response:
    if dag_id not in _REPORT_OF_A_RUN:
        return RedirectResponse(page.url(_AFTER_A_RUN_OF.get(dag_id, "/")))
    report, task_id, key = _REPORT_OF_A_RUN[dag_id]
    # A run that has named no version yet has no report, and must not be shown the live one.
    version = (_pushed(dag_id, run_id, task_id, key) or "none") if run_id else None
    return RedirectResponse(page.url(f"/reports/{report}", version=version))


def _pushed(dag_id: str, run_id: str, task_id: str, key: str) -> str | None:
    """What a task of this run left in XCom."""
    with create_session() as session:
        found = XComModel.get_many(run_id=run_id, key=key, task_ids=task_id, dag_ids=dag_id, limit=1)
        row = session.execute(found).scalars().first()
        return XComModel.deserialize_value_primitives(row) if row else None


def _live_version(ws: Workspace, report: Report) -> str | None:
    pointer = pointers.model(ws, _KINDS[report])
    return pointer.version if pointer else None
