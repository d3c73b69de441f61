"""Browsing the labels, and one label's page."""

from collections.abc import Callable
from typing import Literal

from fastapi import APIRouter, Response

from interest_tasks.audiences.browse import listings, verdicts
from interest_tasks.audiences.browse.listings import Listing
from interest_tasks.audiences.define import names
from interest_tasks.audiences.export import files
from interest_tasks.audiences.rankings import publication
from interest_tasks.interests.label_names import fold
from interest_tasks.reports.html import FEW

from .access import VisitorDep
from .pages import PageDep

router = APIRouter()

Order = Literal["merit", "verdict", "size", "trend", "lift", "name"]
_ORDERS: dict[Order, Callable[[Listing], float | str]] = {
    "merit": lambda _: 0,
    "verdict": lambda listing: list(verdicts.HEADLINES).index(listing.verdict.grade),
    "size": lambda listing: -listing.users,
    "trend": lambda listing: -(listing.trend or 0),
    "lift": lambda listing: (
        -listing.lift.low if listing.lift else 1
    ),  # The interval's low end, so luck does not lead.
    "name": lambda listing: fold(listing.label),
}


@router.get("/")
def browse(page: PageDep, search: str = "", kind: str = "", order: Order = "merit") -> Response:
    published = publication.load(page.ws)
    found = [
        listing
        for listing in listings.labels(page.ws, search)
        if kind in ("", listing.kind, "lasting" if listing.lasting else "passing")
    ]
    found.sort(key=_ORDERS[order])
    return page.render(
        "labels.html", published=published, labels=found, search=search, kind=kind, order=order
    )


@router.get("/label-choices")
def choices(page: PageDep, search: str = "") -> Response:
    found = names.nearest(publication.load(page.ws).model, search)
    return page.render("label_choices.html", choices=found, search=search)


@router.get("/labels.csv")
def download(page: PageDep, visitor: VisitorDep) -> Response:
    table = listings.table(listings.labels(page.ws), least=0 if visitor.operator else FEW)
    return page.download("labels.csv", files.encode(table, "csv"))


@router.get("/labels/{label_id:path}")
def label(page: PageDep, label_id: str) -> Response:
    from interest_tasks.evaluation.report import reach_chart  # Only this page needs matplotlib.

    details = listings.details(page.ws, label_id)
    chart = reach_chart(**details.curve) if len(details.curve["users"]) else None
    return page.render("label.html", published=publication.load(page.ws), details=details, chart=chart)
