"""Held labels. Operators read and approve them. Everyone else sees only how many there are."""

from fastapi import APIRouter, Depends, Response
from pydantic import BaseModel

from interest_tasks.audiences import review
from interest_tasks.audiences.rankings import publication
from interest_tasks.errors import UserError
from interest_tasks.storage import pointers

from . import access, runs
from .access import BUILD_DAG, GUARD_DAG, Visitor, VisitorDep
from .pages import Page, PageDep

router = APIRouter()


def _approver(visitor: VisitorDep) -> None:
    """Checked before anything is written, or the next build would apply it."""
    access.operator(visitor)
    visitor.require_trigger(BUILD_DAG)


class Withdrawal(BaseModel):
    label: str


@router.get("/held")
def listing(page: PageDep, visitor: VisitorDep) -> Response:
    if not visitor.operator:
        return page.render("held.html", count=len(publication.load(page.ws).model.facts.held))
    decisions = review.decisions(page.ws)
    approved = {one.label for one in decisions if one.approved and not one.live}
    held = [one for one in review.held(page.ws) if one.label not in approved]
    return page.render(
        "held.html",
        held=sorted(held, key=lambda one: (-one.users, one.label)),
        decisions=decisions,
        run=runs.unsettled(BUILD_DAG, GUARD_DAG),
    )


@router.post("/held/approve", dependencies=[Depends(_approver)])
def approve(page: PageDep, visitor: VisitorDep, ticked: dict[str, str]) -> Response:
    """Each ticked box is a field of its own, whose value is a label."""
    if not ticked:
        raise UserError("Tick the labels to approve.")
    review.record(page.ws, review.approval(page.ws, list(ticked.values())), visitor.name)
    return _publish(page, visitor)


@router.post("/held/withdraw", dependencies=[Depends(_approver)])
def withdraw(page: PageDep, visitor: VisitorDep, given: Withdrawal) -> Response:
    review.record(page.ws, review.withdrawal(page.ws, given.label), visitor.name)
    return _publish(page, visitor)


def _publish(page: Page, visitor: Visitor) -> Response:
    # A first build in which every label was held left no version to relabel.
    runs.start(visitor, BUILD_DAG, relabel=pointers.model(page.ws) is not None)
    return page.next("/held", "curated")
