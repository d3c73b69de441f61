"""Lookalikes: paste or upload user ids, see what sets them apart, and save the wider audience."""

from fastapi import APIRouter, Response
from pydantic import Base64Bytes

from interest_tasks.audiences.define import definitions, lookalikes
from interest_tasks.audiences.rankings import publication
from interest_tasks.ingest import id_lists

from .pages import PageDep
from .saved_audiences import Naming

router = APIRouter()


class Seeds(Naming):
    user_ids: str = ""
    upload: Base64Bytes | None = None
    """A file of ids, as it is on disk. It takes the place of `user_ids`."""
    save: bool = False


@router.get("/lookalikes")
def form(page: PageDep) -> Response:
    publication.load(page.ws)
    return page.render("lookalikes.html", found=None, least=lookalikes.MIN_SEEDS)


@router.post("/lookalikes")
def find(page: PageDep, seeds: Seeds) -> Response:
    user_ids = id_lists.parse_ids(seeds.upload or seeds.user_ids, "the list", page.ws)
    found = lookalikes.lookalike(page.ws, user_ids, seeds.size)
    if not seeds.save:
        return page.render("lookalikes.html", found=found, least=lookalikes.MIN_SEEDS)
    audience = definitions.save(page.ws, seeds.name, found.definition, control_share=seeds.control_share)
    return page.next(f"/saved/{audience.segment_id}", "saved")
