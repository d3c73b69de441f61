"""Saved audiences: their list, their cards and their exports."""

from fastapi import APIRouter, Depends, Response

from interest_tasks.audiences.browse import estimates, overview
from interest_tasks.audiences.define import saved
from interest_tasks.audiences.export import files, members
from interest_tasks.audiences.rankings import publication

from . import access, period, runs
from .access import EXPORT_DAG, VisitorDep
from .pages import PageDep

router = APIRouter()

_DELETED_SHOWN = 5


@router.get("/saved")
def listing(page: PageDep) -> Response:
    published = publication.load(page.ws)
    # One that is still live is always shown. The others are there to be restored.
    gone = [one for n, one in enumerate(overview.deleted(page.ws)) if one.exports or n < _DELETED_SHOWN]
    context = {"entries": overview.entries(page.ws), "deleted": gone, "run": runs.unsettled(EXPORT_DAG)}
    return page.render("saved.html", published=published, settings=page.ws.settings.audiences, **context)


@router.get("/saved/{segment_id}")
def card(page: PageDep, segment_id: str, start: str = "", end: str = "") -> Response:
    published = publication.load(page.ws)
    days = period.chosen(published, start, end)
    audience = saved.read(page.ws, segment_id)
    entry = overview.entry(page.ws, audience)
    settings = page.ws.settings.audiences
    estimate = (
        None if entry.problem else estimates.estimate(page.ws, audience, start=days.start, end=days.end)
    )
    last_edit = saved.last_edit(page.ws, audience.segment_id)
    context = {"audience": audience, "entry": entry, "estimate": estimate, "last_edit": last_edit}
    return page.render("audience.html", published=published, period=days, settings=settings, **context)


@router.get("/saved/{segment_id}/card.html")
def download_card(page: PageDep, segment_id: str, start: str = "", end: str = "") -> Response:
    audience = saved.read(page.ws, segment_id)
    context = {"audience": audience, "estimate": estimates.estimate(page.ws, audience, start=start, end=end)}
    # It is for an advertiser, so it shows no more if an operator downloads it.
    text = page.text("card_file.html", visitor=None, published=publication.load(page.ws), **context)
    return page.download(f"{audience.segment_id}.html", text)


@router.get("/saved/{segment_id}/members.csv", dependencies=[Depends(access.operator)])
def download_members(page: PageDep, segment_id: str, control: bool = False) -> Response:
    audience = saved.read(page.ws, segment_id)
    table = members.members(page.ws, audience, control=control)
    return page.download(f"{audience.segment_id}{'_control' * control}.csv", files.encode(table, "csv"))


@router.post("/exports")
def export(page: PageDep, visitor: VisitorDep) -> Response:
    visitor.require_trigger(EXPORT_DAG)
    files.require_destination(page.ws)
    runs.start(visitor, EXPORT_DAG)
    return page.next("/saved", "exporting")
