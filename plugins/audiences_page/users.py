"""Why is this user here? For operators only, and by POST, so that no id reaches an access log."""

from typing import Annotated

from fastapi import APIRouter, Body, Depends, Response

from interest_tasks.audiences.browse import explanations
from interest_tasks.audiences.rankings import publication

from . import access
from .pages import PageDep

router = APIRouter(dependencies=[Depends(access.operator)])


@router.get("/users")
def form(page: PageDep) -> Response:
    return page.render("users.html", published=publication.load(page.ws), found=None)


@router.post("/users")
def explain(
    page: PageDep, user_id: Annotated[str, Body()] = "", label: Annotated[str, Body()] = ""
) -> Response:
    chosen = user_id.strip() if user_id or not label else explanations.any_member(page.ws, label)
    found = explanations.explain(page.ws, chosen)
    return page.render("users.html", published=publication.load(page.ws), found=found)
