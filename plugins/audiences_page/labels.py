"""Browsing the labels, and one label's page."""

from collections.abc import Callable
from typing import Literal

from fastapi import APIRouter, Response

from interest_tasks.audiences.browse import catalogue
from interest_tasks.audiences.browse.catalogue import Listing
from interest_tasks.audiences.export import files
from interest_tasks.audiences.rankings import publication

from .pages import PageDep

router = APIRouter()

Order = Literal["merit", "size", "trend", "lift", "name"]
_ORDERS: dict[Order, Callable[[Listing], float | str]] = {
    "merit": lambda _: 0,
    "size": lambda listing: -listing.users,
    "trend": lambda listing: -(listing.trend or 0),
    "lift": lambda listing: -listing.lift.low if listing.lift else 1,  # By what is proven, not by luck.
    "name": lambda listing: listing.label.casefold(),
}


@router.get("/")
def browse(page: PageDep, search: str = "", kind: str = "", order: Order = "merit") -> Response:
    published = publication.load(page.ws)
    found = [
        listing
        for listing in catalogue.labels(page.ws, search)
        if kind in ("", listing.kind, "lasting" if listing.lasting else "passing")
    ]
    shown = {"labels": sorted(found, key=_ORDERS[order]), "search": search, "kind": kind, "order": order}
    return page.render("labels.html", published=published, **shown)


@router.get("/labels.csv")
def download(page: PageDep) -> Response:
    return page.download("labels.csv", files.encode(catalogue.table(catalogue.labels(page.ws)), "csv"))


@router.get("/labels/{label_id}")
def label(page: PageDep, label_id: str) -> Response:
    from interest_tasks.evaluation.report import reach_chart  # Only this page needs matplotlib.

    details = catalogue.details(page.ws, label_id)
    chart = reach_chart(**details.curve) if len(details.curve["users"]) else None
    return page.render("label.html", published=publication.load(page.ws), details=details, chart=chart)
