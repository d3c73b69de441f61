"""Lookalikes: paste or upload user ids, see what sets them apart, and get the wider audience to save."""

import json

from fastapi import APIRouter, Response
from pydantic import Base64Bytes, BaseModel

from interest_tasks.audiences.define import lookalikes
from interest_tasks.audiences.rankings import publication
from interest_tasks.ingest import id_lists

from .pages import PageDep

router = APIRouter()


class Seeds(BaseModel):
    user_ids: str = ""
    upload: Base64Bytes | None = None
    """A file of ids, as it is on disk. It takes the place of `user_ids`."""
    size: int | None = None


@router.get("/lookalikes")
def form(page: PageDep) -> Response:
    return page.render(
        "lookalikes.html", published=publication.load(page.ws), found=None, least=lookalikes.MIN_SEEDS
    )


@router.post("/lookalikes")
def find(page: PageDep, seeds: Seeds) -> Response:
    user_ids = id_lists.parse_ids(seeds.upload or seeds.user_ids, "the list", page.ws)
    found = lookalikes.lookalike(page.ws, user_ids, seeds.size)
    weights = json.dumps(found.definition.rule)  # Saving sends these back, so it saves what is shown.
    return page.render("lookalikes.html", found=found, weights=weights, least=lookalikes.MIN_SEEDS)
