"""Curation: preview an edit to the labels, write it, and start the run that applies it."""

from fastapi import APIRouter, Response
from pydantic import BaseModel

from interest_tasks.audiences import curation
from interest_tasks.audiences.curation import Action, Change
from interest_tasks.audiences.rankings import publication

from . import runs
from .access import BUILD_DAG, VisitorDep
from .pages import Page, PageDep

router = APIRouter()


class Edit(BaseModel):
    action: Action
    label: str
    other: str = ""
    undo: bool = False

    def change(self) -> Change:
        others = self.other.split(",") if self.action == "add" else [self.other]
        return Change(self.action, self.label, tuple(filter(None, map(str.strip, others))), self.undo)


@router.get("/curation")
def form(page: PageDep, action: Action = "add", label: str = "") -> Response:
    return _render(page, Edit(action=action, label=label), None)


@router.post("/curation/preview")
def preview(page: PageDep, edit: Edit) -> Response:
    return _render(page, edit, curation.preview(page.ws, edit.change()))


@router.post("/curation")
def apply(page: PageDep, visitor: VisitorDep, edit: Edit) -> Response:
    visitor.require_trigger(BUILD_DAG)  # Before the edit is written, or the next build would apply it.
    curation.record(page.ws, edit.change())
    return publish(page, visitor)


@router.post("/curation/publish")
def publish(page: PageDep, visitor: VisitorDep) -> Response:
    runs.start(visitor, BUILD_DAG, relabel=True)
    return page.next("/curation", "curated")


def _render(page: Page, edit: Edit, effect: curation.Effect | None) -> Response:
    return page.render(
        "curation.html",
        published=publication.load(page.ws),
        edit=edit,
        effect=effect,
        changes=curation.changes(page.ws),
        pending=curation.pending(page.ws),
        run=runs.unsettled(BUILD_DAG, "assign_interests"),
    )
