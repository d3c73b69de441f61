"""Saved audiences: their list, their cards and their exports."""

from fastapi import APIRouter, Depends, Response
from pydantic import BaseModel

from interest_tasks.audiences.browse import estimates, overview
from interest_tasks.audiences.define import definitions, saved
from interest_tasks.audiences.export import files, members
from interest_tasks.audiences.rankings import publication

from . import access, runs
from .access import EXPORT_DAG, VisitorDep
from .pages import PageDep

router = APIRouter()


class Naming(BaseModel):
    name: str = ""
    size: int | None = None
    control_percent: float | None = None

    @property
    def control_share(self) -> float | None:
        return self.control_percent and self.control_percent / 100


class Draft(Naming):
    expression: str = ""
    editing: str | None = None


@router.get("/saved")
def listing(page: PageDep) -> Response:
    publication.load(page.ws)
    context = {"entries": overview.entries(page.ws), "run": runs.unsettled(EXPORT_DAG)}
    return page.render("saved.html", settings=page.ws.settings.audiences, **context)


@router.post("/saved")
def save(page: PageDep, draft: Draft) -> Response:
    same = draft.editing == saved.segment_id(draft.name.strip())
    audience = definitions.save(
        page.ws,
        draft.name,
        draft.expression,
        size=draft.size,
        control_share=draft.control_share,
        replace=same,
    )
    return page.next(f"/saved/{audience.segment_id}", "saved")


@router.get("/saved/{segment_id}")
def card(page: PageDep, segment_id: str) -> Response:
    audience = saved.read(page.ws, segment_id)
    entry = overview.entry(page.ws, audience)
    settings = page.ws.settings.audiences
    estimate = None if entry.problem else estimates.estimate(page.ws, audience)
    context = {"audience": audience, "entry": entry, "estimate": estimate}
    return page.render("audience.html", published=publication.load(page.ws), settings=settings, **context)


@router.get("/saved/{segment_id}/card.html")
def download_card(page: PageDep, segment_id: str) -> Response:
    audience = saved.read(page.ws, segment_id)
    context = {"audience": audience, "estimate": estimates.estimate(page.ws, audience)}
    text = page.text("card_file.html", published=publication.load(page.ws), **context)
    return page.download(f"{audience.segment_id}.html", text)


@router.get("/saved/{segment_id}/members.csv", dependencies=[Depends(access.operator)])
def download_members(page: PageDep, segment_id: str, control: bool = False) -> Response:
    audience = saved.read(page.ws, segment_id)
    table = members.members(page.ws, audience, control=control)
    return page.download(f"{audience.segment_id}{'_control' * control}.csv", files.encode(table, "csv"))


@router.post("/saved/{segment_id}/delete")
def delete(page: PageDep, segment_id: str) -> Response:
    saved.delete(page.ws, segment_id)
    return page.next("/saved", "deleted")


@router.post("/exports")
def export(page: PageDep, visitor: VisitorDep) -> Response:
    visitor.require_trigger(EXPORT_DAG)
    files.destination(page.ws)
    runs.start(visitor, EXPORT_DAG)
    return page.next("/saved", "exporting")
